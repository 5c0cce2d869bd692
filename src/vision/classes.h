/* Lists of classes as a property spells them. */
#pragma once

#include <glib.h>

/* The labels between the commas, interned, without the spaces around them or empty ones. */
GPtrArray *dnn_classes_parse(const char *list);
