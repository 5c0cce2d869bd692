#include "src/cascade/job.h"

void dnn_carried_advance(DnnCarried *carried) {
    for (int stage = 0; stage < DNN_MAX_STAGES; stage++) {
        g_clear_pointer(&carried->regions[stage], g_array_unref);
        for (int i = 0; i < DNN_MAX_FURTHER_INPUTS; i++) {
            DnnState *saved = carried->states[stage][i].next;
            carried->states[stage][i].next = carried->states[stage][i].present;
            carried->states[stage][i].present = saved;
        }
    }
}

void dnn_carried_clear(DnnCarried *carried) {
    for (int stage = 0; stage < DNN_MAX_STAGES; stage++) {
        g_clear_pointer(&carried->regions[stage], g_array_unref);
        for (int i = 0; i < DNN_MAX_FURTHER_INPUTS; i++) {
            g_clear_pointer(&carried->states[stage][i].present, dnn_state_free);
            g_clear_pointer(&carried->states[stage][i].next, dnn_state_free);
        }
    }
}
