/* dnninfer's properties that can be set. */
#pragma once

#include <gst/video/video.h>

#include "src/runtime/input.h"

typedef enum { GST_DNN_FULL_FRAME, GST_DNN_ROI_LIST } GstDnnInferenceRegion;

/* Strings are interned, so a copy of the struct stays valid. */
typedef struct {
    const char *model, *labels_file, *classes, *object_class, *device, *instance_id, *tiles;
    int backend, precision; /* DnnBackendKind, DnnPrecision */
    int region;             /* GstDnnInferenceRegion */
    int direction;          /* GstVideoOrientationMethod */
    int threads, batch_size, max_in_flight;
    gboolean low_memory, post_messages;
    DnnFrameOptions options;
    /* What others with the instance id get: the model before any swap while playing. */
    const char *group_model;
    gboolean is_from_group; /* it came from another element with the id */
} GstDnnSettings;

/* A setting's property id is its place in the struct, so one getter and setter serve all. */
#define GST_DNN_SETTING(field) (offsetof(GstDnnSettings, field) + 1)
#define GST_DNN_N_SETTING_IDS (sizeof(GstDnnSettings) + 1)

extern const GstDnnSettings gst_dnn_default_settings;

void gst_dnn_settings_install(GObjectClass *class);
/* Only those that say where and how a network runs. */
void gst_dnn_settings_install_backend(GObjectClass *class);
void gst_dnn_settings_set(GstDnnSettings *settings, guint id, const GValue *value);
void gst_dnn_settings_get(const GstDnnSettings *settings, guint id, GValue *value);
