/* What a frame leaves dnninfer with: new results or earlier ones, joined to upstream's. */
#include <gst/dnn/dnn.h>

#include "gst/elements/infer/infer.h"
#include "gst/meta/results.h"

static DnnResults *conclude_frame(GstDnnInfer *self, GstDnnFlight *flight,
                                  const GstDnnSettings *settings) {
    DnnResults *results = g_steal_pointer(&flight->ticket.task.job.results);
    if (!self->history)
        self->history = dnn_history_new();
    if (settings->static_images)
        g_clear_pointer(&self->history, dnn_history_free);
    else if (results)
        dnn_history_note(self->history, results, settings->smoothing, flight->time);
    else
        results = dnn_history_predict(self->history, flight->time);
    if (!results) {
        GArray *classes = dnn_instance_model(flight->instance)->classes;
        results = gst_dnn_empty_results(flight->buffer, &flight->info);
        results->classes = classes ? g_array_ref(classes) : NULL;
        results->orientation = flight->orientation;
        results->doubts = DNN_DOUBT_SKIPPED;
    }
    results->doubts |= flight->doubts;
    return results;
}

static DnnResults *conclude_survey(GstDnnInfer *self, GstDnnFlight *flight,
                                   const GstDnnSettings *settings) {
    const DnnModel *model = dnn_instance_model(flight->instance);
    const char *replaced = NULL;
    DnnResults *results =
        dnn_survey_finish(flight->survey, settings->smoothing, flight->time, &replaced);
    dnn_results_unite_classes(results, model->child_classes);
    if (!model->child_classes || model->child_classes->len)
        results->doubts |= flight->doubts;
    if (replaced && !self->warned_of_replacing) {
        self->warned_of_replacing = TRUE;
        GST_ELEMENT_WARNING(self, RESOURCE, SETTINGS,
                            ("%s replaces the attribute \"%s\" from upstream; to keep both, give "
                             "it another \"name\" in the manifest",
                             model->manifest->path, replaced),
                            (NULL));
    }
    return results;
}

GstBuffer *gst_dnn_infer_conclude(GstDnnInfer *self, GstDnnFlight *flight) {
    GstDnnSettings settings = gst_dnn_infer_settings(self);
    GstSegment segment = flight->segment;
    gboolean surveyed = flight->survey != NULL;
    DnnResults *results = surveyed ? conclude_survey(self, flight, &settings)
                                   : conclude_frame(self, flight, &settings);
    GstBuffer *buffer = gst_buffer_make_writable(gst_dnn_flight_land(flight));
    if (surveyed)
        gst_dnn_replace_results(buffer, results);
    else
        gst_dnn_attach_results(buffer, results);
    if (settings.post_messages)
        gst_element_post_message(GST_ELEMENT(self),
                                 gst_dnn_message_new_results(GST_OBJECT(self), buffer, &segment));
    return buffer;
}
