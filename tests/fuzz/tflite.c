#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *path = target_save("model.tflite", data, size);
    target_load_model(path);
    return 0;
}
