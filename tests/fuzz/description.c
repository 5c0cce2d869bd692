/* An input is a model without a manifest. One that starts with a brace is Hugging Face's two files
 * and then the ONNX model; one that starts as an archive does is a bundle; any other is TFLite. */
#include "src/model/model.h"
#include "tests/fuzz/target.h"

static char *save_export(const uint8_t *data, size_t size) {
    static const char *const names[] = {"config.json", "preprocessor_config.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const uint8_t *part = data;
        g_free(target_save(names[i], part, target_split(part, size, &data, &size)));
    }
    return target_save("model.onnx", data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int first = size ? data[0] : 0;
    g_autofree char *path =
        first == '{' ? save_export(data, size)
                     : target_save(first == 'P' ? "model.task" : "model.tflite", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnModel) model = dnn_model_load(path, NULL, &error);
    target_check_outcome(model, error);
    return 0;
}
