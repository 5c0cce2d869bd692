#include "src/cascade/roi-pass.h"

#include <stdatomic.h>

#include "src/cascade/report.h"
#include "src/tracking/smoother.h"

/* What is known of one object. */
typedef struct {
    /* The starting thread's. */
    bool chosen; /* ever */
    gint64 age;  /* frames that it was seen in since then */

    /* The finishing thread's. */
    DnnResults *findings; /* the last; may be NULL */
    DnnBox box;           /* the object's, that they are laid out for */
    DnnSmoother *smoother;

    atomic_bool fruitless; /* the last look found nothing, or its frame was lost */
} Dossier;

struct DnnSurvey {
    DnnResults *results;
    GPtrArray *objects;  /* of the results */
    GPtrArray *dossiers; /* one for each of them */
    GArray *subjects;    /* DnnSubject: those that were chosen, in the same order */
};

static void clear_dossier(gpointer data) {
    Dossier *dossier = data;
    g_clear_pointer(&dossier->findings, dnn_results_free);
    g_clear_pointer(&dossier->smoother, dnn_smoother_free);
}

static void release_dossier(gpointer dossier) {
    g_atomic_rc_box_release_full(dossier, clear_dossier);
}

DnnRoster *dnn_survey_roster_new(void) {
    return dnn_roster_new(sizeof(Dossier), release_dossier);
}

static void clear_subject(gpointer subject) {
    g_clear_pointer(&((DnnSubject *)subject)->findings, dnn_results_free);
}

DnnSurvey *dnn_survey_new(DnnRoster *roster, DnnResults *results, const DnnClassFilter *classes) {
    GPtrArray *objects = g_ptr_array_new();
    for (guint i = 0; i < results->objects->len && objects->len < DNN_MAX_DETECTIONS; i++) {
        DnnObject *object = dnn_results_object(results, i);
        DnnPixelBox box = dnn_box_round(object->box);
        if (box.width && box.height &&
            dnn_class_filter_has(classes, object->label, object->label_id))
            g_ptr_array_add(objects, object);
    }
    DnnSurvey *survey = g_new(DnnSurvey, 1);
    *survey = (DnnSurvey){results, objects, dnn_roster_call(roster, objects),
                          g_array_new(FALSE, FALSE, sizeof(DnnSubject))};
    g_array_set_clear_func(survey->subjects, clear_subject);
    for (guint i = 0; i < objects->len; i++)
        ((Dossier *)survey->dossiers->pdata[i])->age++;
    return survey;
}

/* For a walk through the objects: the subject of the one at `index`, or NULL. */
static DnnSubject *next_subject(const DnnSurvey *survey, guint index, guint *n_passed) {
    DnnSubject *subjects = (DnnSubject *)survey->subjects->data;
    bool chosen = *n_passed < survey->subjects->len &&
                  subjects[*n_passed].object == survey->objects->pdata[index];
    return chosen ? &subjects[(*n_passed)++] : NULL;
}

void dnn_survey_free(DnnSurvey *survey) {
    for (guint i = 0, n_passed = 0; survey->results && i < survey->objects->len; i++)
        if (next_subject(survey, i, &n_passed))
            ((Dossier *)survey->dossiers->pdata[i])->fruitless = true;
    g_array_unref(survey->subjects);
    g_ptr_array_unref(survey->dossiers);
    g_ptr_array_unref(survey->objects);
    g_clear_pointer(&survey->results, dnn_results_free);
    g_free(survey);
}

static bool is_due(const DnnObject *object, Dossier *dossier, int interval) {
    bool fruitless = atomic_exchange(&dossier->fruitless, false);
    if (!object->track_id || !dossier->chosen)
        return true;
    return interval ? dossier->age >= interval : fruitless;
}

GArray *dnn_survey_choose(DnnSurvey *survey, int interval) {
    for (guint i = 0; i < survey->objects->len; i++) {
        DnnSubject subject = {.object = survey->objects->pdata[i]};
        Dossier *dossier = survey->dossiers->pdata[i];
        if (!is_due(subject.object, dossier, interval))
            continue;
        dossier->chosen = true;
        dossier->age = 0;
        g_array_append_val(survey->subjects, subject);
    }
    return survey->subjects;
}

static const char *shared_attribute(const DnnObject *a, const DnnObject *b) {
    for (guint i = 0; a->attributes && i < a->attributes->len; i++)
        for (guint j = 0; b->attributes && j < b->attributes->len; j++)
            if (g_array_index(a->attributes, DnnAttribute, i).name ==
                g_array_index(b->attributes, DnnAttribute, j).name)
                return g_array_index(a->attributes, DnnAttribute, i).name;
    return NULL;
}

static void join(DnnResults *results, DnnObject *object, const DnnResults *findings) {
    dnn_object_adopt(object, dnn_results_object(findings, 0));
    g_autofree int *new_ids = g_new0(int, findings->objects->len + 1);
    new_ids[1] = object->id;
    for (guint i = 1; i < findings->objects->len; i++) {
        DnnObject *child = dnn_object_copy(dnn_results_object(findings, i));
        child->parent_id = new_ids[child->parent_id];
        dnn_results_add(results, child);
        new_ids[i + 1] = child->id;
    }
    for (guint i = 0; i < findings->tensors->len; i++) {
        DnnRawTensor tensor = *dnn_results_tensor(findings, i);
        tensor.parent_id = new_ids[tensor.parent_id];
        dnn_results_add_tensor(results, &tensor);
    }
}

static void file_findings(Dossier *dossier, DnnSubject *subject, bool smooths, gint64 time) {
    g_clear_pointer(&dossier->findings, dnn_results_free);
    dossier->findings = g_steal_pointer(&subject->findings);
    dossier->box = subject->object->box;
    if (!subject->fruitful)
        dossier->fruitless = true;
    /* The stand-in is the same object every time, however far its box has moved. */
    dnn_results_object(dossier->findings, 0)->track_id = 1;
    dnn_smooth(&dossier->smoother, smooths, dossier->findings, time);
}

/* Moves the findings to where the object is now. */
static void carry_findings(Dossier *dossier, DnnBox to) {
    DnnBox from = dossier->box;
    float scale_x = (to.x1 - to.x0) / (from.x1 - from.x0);
    float scale_y = (to.y1 - to.y0) / (from.y1 - from.y0);
    dnn_results_transform(dossier->findings, scale_x, scale_y, to.x0 - from.x0 * scale_x,
                          to.y0 - from.y0 * scale_y);
    dossier->box = to;
    g_array_set_size(dossier->findings->tensors, 0);
    for (guint i = 0; i < dossier->findings->objects->len; i++)
        dnn_results_object(dossier->findings, i)->predicted = TRUE;
}

DnnResults *dnn_survey_finish(DnnSurvey *survey, bool smooths, gint64 time, const char **replaced) {
    *replaced = NULL;
    for (guint i = 0, n_passed = 0; i < survey->objects->len; i++) {
        DnnObject *object = survey->objects->pdata[i];
        Dossier *dossier = survey->dossiers->pdata[i];
        DnnSubject *subject = next_subject(survey, i, &n_passed);
        if (subject)
            file_findings(dossier, subject, smooths, time);
        else if (dossier->findings)
            carry_findings(dossier, object->box);
        else
            continue;
        if (!*replaced)
            *replaced = shared_attribute(object, dnn_results_object(dossier->findings, 0));
        join(survey->results, object, dossier->findings);
    }
    return g_steal_pointer(&survey->results);
}
