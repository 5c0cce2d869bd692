/* What a frame leaves dnninfer with: new results or earlier ones, joined to upstream's. */
#include <gst/dnn/dnn.h>

#include "gst/elements/infer/infer.h"
#include "gst/meta/results.h"

static DnnResults *conclude_frame(GstDnnInfer *self, GstDnnPendingFrame *pending,
                                  const GstDnnSettings *settings) {
    DnnResults *results = g_steal_pointer(&pending->ticket.task.job.results);
    if (!self->predictor)
        self->predictor = dnn_predictor_new();
    if (settings->static_images)
        g_clear_pointer(&self->predictor, dnn_predictor_free);
    else if (results)
        dnn_predictor_observe(self->predictor, results, settings->smoothing, pending->time);
    else
        results = dnn_predictor_predict(self->predictor, pending->time);
    if (!results) {
        GArray *classes = dnn_shared_model_model(pending->instance)->classes;
        results = gst_dnn_empty_results(pending->buffer, &pending->info);
        results->classes = classes ? g_array_ref(classes) : NULL;
        results->orientation = pending->orientation;
        results->doubts = DNN_DOUBT_SKIPPED;
    }
    results->doubts |= pending->doubts;
    return results;
}

static DnnResults *conclude_survey(GstDnnInfer *self, GstDnnPendingFrame *pending,
                                   const GstDnnSettings *settings) {
    const DnnModel *model = dnn_shared_model_model(pending->instance);
    const char *replaced = NULL;
    DnnResults *results =
        dnn_roi_pass_finish(pending->roi_pass, settings->smoothing, pending->time, &replaced);
    dnn_results_unite_classes(results, model->child_classes);
    if (!model->child_classes || model->child_classes->len)
        results->doubts |= pending->doubts;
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

GstBuffer *gst_dnn_infer_conclude(GstDnnInfer *self, GstDnnPendingFrame *pending) {
    GstDnnSettings settings = gst_dnn_infer_settings(self);
    GstSegment segment = pending->segment;
    gboolean surveyed = pending->roi_pass != NULL;
    DnnResults *results = surveyed ? conclude_survey(self, pending, &settings)
                                   : conclude_frame(self, pending, &settings);
    GstBuffer *buffer = gst_buffer_make_writable(gst_dnn_pending_frame_finish(pending));
    if (surveyed)
        gst_dnn_replace_results(buffer, results);
    else
        gst_dnn_attach_results(buffer, results);
    if (settings.post_messages)
        gst_element_post_message(GST_ELEMENT(self),
                                 gst_dnn_message_new_results(GST_OBJECT(self), buffer, &segment));
    return buffer;
}
