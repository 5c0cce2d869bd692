/* An input is the definition, and then the weights. */
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *weights;
    size_t weights_size, length = target_split(data, size, &weights, &weights_size);
    g_free(target_save("model.prototxt", data, length));
    g_autofree char *path = target_save("model.caffemodel", weights, weights_size);
    target_load_model(path);
    return 0;
}
