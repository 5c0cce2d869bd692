/* Tensors that are carried from one run to the next. */
#include "src/backend/backend.h"

#include "src/backend/table.h"
#include "src/base/shape.h"

static DnnBackend *holder_for(const DnnRequest *request) {
    return request->network->table->save ? request->network->backend : NULL;
}

static bool fits(const DnnState *state, const DnnRequest *request, const DnnPort *port) {
    return state && state->buffer && state->backend == holder_for(request) &&
           state->count == dnn_shape_count(&port->shape);
}

void dnn_state_free(DnnState *state) {
    if (state->backend) {
        state->backend->table->free_state(state);
        dnn_backend_unref(state->backend);
    } else {
        g_free(state->buffer);
    }
    g_free(state);
}

static float *new_zeros(size_t count, GError **error) {
    float *zeros = g_try_new0(float, count);
    if (!zeros)
        g_set_error(error, DNN_ERROR, DNN_ERROR_LIMIT, "no memory for a state of %zu values",
                    count);
    return zeros;
}

gboolean dnn_request_save(DnnRequest *request, int slot, int output, DnnState **state,
                          GError **error) {
    const DnnPort *port = dnn_graph_output(request->network->graph, output);
    DnnBackend *holder = holder_for(request);
    if (!fits(*state, request, port)) {
        g_clear_pointer(state, dnn_state_free);
        *state = g_new0(DnnState, 1);
        (*state)->backend = holder ? dnn_backend_ref(holder) : NULL;
        (*state)->count = dnn_shape_count(&port->shape);
    }
    if (holder)
        return holder->table->save(request, slot, output, *state, error);
    return ((*state)->buffer || ((*state)->buffer = new_zeros((*state)->count, error))) &&
           dnn_request_read(request, slot, output, (*state)->buffer, error);
}

gboolean dnn_request_restore(DnnRequest *request, int slot, int input, const DnnState *state,
                             GError **error) {
    const DnnPort *port = dnn_graph_input(request->network->graph, input);
    if (fits(state, request, port))
        return state->backend ? state->backend->table->restore(request, slot, input, state, error)
                              : dnn_request_write(request, slot, input, state->buffer, error);
    g_autofree float *zeros = new_zeros(dnn_shape_count(&port->shape), error);
    return zeros && dnn_request_write(request, slot, input, zeros, error);
}
