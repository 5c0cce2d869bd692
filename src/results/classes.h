/* The classes that models can report, and the names by which users pick some of them. */
#pragma once

#include <stdbool.h>

#include "src/base/error.h"

#define DNN_MAX_CLASSES 65536

/* A list of classes is an immutable GArray of these; NULL stands for one that is not known. */
typedef struct {
    const char *label;      /* interned */
    int id;                 /* in its own model */
    gboolean is_background; /* no object is ever made of it */
} DnnClass;

GArray *dnn_classes_new(void);
bool dnn_classes_equal(const GArray *a, const GArray *b);

/* For a line such as "1  dog" or "1: dog", the text after the number; else NULL. `number` may be
 * NULL. */
const char *dnn_label_after_number(const char *line, int *number);

/* Whether `name` is the label in any letter case, alone or as a numbered label file has it: stored
 * manifests and zone files may name a class by its whole line. */
bool dnn_class_is_named(const char *label, const char *name);

/* Fails unless the list is unknown or has a class of that name. The message lists the classes, and
 * suggests the nearest. */
gboolean dnn_classes_require(const GArray *classes, const char *name, GError **error);

/* Some classes, as a user has listed them. Counted and immutable. */
typedef struct DnnClassFilter DnnClassFilter;

/* The interned parts of a list, between its commas; empty ones are left out. */
GPtrArray *dnn_class_list_split(const char *list);

/* A name in the list is a label, in any letter case and with any commas of its own, or else a
 * class's number. One that known `classes` do not have is an error, which says that `owner` lacks
 * it, or with NULL the models upstream. */
DnnClassFilter *dnn_class_filter_new(const char *list, GArray *classes, const char *owner,
                                     GError **error);
/* Makes `*filter`, which may be NULL, the one for this list and these classes from upstream. It
 * costs little while both stay the same. */
gboolean dnn_class_filter_update(DnnClassFilter **filter, const char *list, GArray *classes,
                                 GError **error);
DnnClassFilter *dnn_class_filter_ref(DnnClassFilter *filter);
void dnn_class_filter_unref(DnnClassFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnClassFilter, dnn_class_filter_unref)

/* `label` is interned. A NULL filter has every class. */
bool dnn_class_filter_has(const DnnClassFilter *filter, const char *label, int id);
/* A label that it names and that only a background has, or NULL. */
const char *dnn_class_filter_background(const DnnClassFilter *filter);
