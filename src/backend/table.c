#include "src/backend/table.h"

void dnn_backend_init(DnnBackend *backend, const DnnBackendTable *table,
                      const DnnBackendInfo *info) {
    backend->table = table;
    backend->info = *info;
    backend->load = 1;
    g_atomic_ref_count_init(&backend->references);
}

int dnn_selection_width(const DnnSelection *selection) {
    int width = 1 + (selection->finds_best ? DNN_N_BEST_FIELDS : 0);
    for (int i = 0; i < selection->n_fields; i++)
        width += selection->fields[i].count;
    return width;
}
