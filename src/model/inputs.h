/* Loads a stage's network with the inputs that its manifest gives it beside the picture. */
#pragma once

#include "src/model/manifest.h"

/* A state whose size the model leaves open gets that of the output which fills it. */
DnnGraph *dnn_stage_import(const DnnStage *stage, const char *path, const char *definition,
                           GError **error);

/* Finds each further input's port, and checks that no input is left without values. */
gboolean dnn_stage_bind_inputs(DnnStage *stage, const DnnGraph *graph, GError **error);

bool dnn_stage_has_input(const DnnStage *stage, DnnInputKind kind);
