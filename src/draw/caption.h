/* The text of an object's label. Both return UTF-8, to be freed. */
#pragma once

#include "src/results/results.h"

/* All that is known, such as "hand #3 91% · left". */
char *dnn_object_caption(const DnnObject *object);

/* `format` with each {NAME} replaced: label, id, confidence, a payload or an attribute. What the
 * object lacks is left out. */
char *dnn_object_format_caption(const DnnObject *object, const char *format);
