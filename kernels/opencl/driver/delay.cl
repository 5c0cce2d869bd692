/* Keeps the device busy while a profile's launches are queued. A device that has to wait for the
 * host would count that wait in each short kernel's time. */

__kernel void delay(__global float *result, int rounds) {
    float x = get_global_id(0);
    for (int i = 0; i < rounds; i++)
        x = x * 0.5f + 1;
    *result = x;
}
