#include "src/tracking/object-states.h"

#include "src/results/box.h"

#define LEAST_OVERLAP 0.3f

typedef struct {
    int track_id;
    const char *label;
    DnnBox box;
    int absent;      /* frames since it was seen */
    gpointer record; /* NULL once an object of the current frame has taken it */
} Entry;

struct DnnObjectStates {
    gsize size;
    GDestroyNotify release;
    GArray *entries;
};

DnnObjectStates *dnn_object_states_new(gsize size, GDestroyNotify release) {
    DnnObjectStates *object_states = g_new(DnnObjectStates, 1);
    *object_states = (DnnObjectStates){size, release, g_array_new(FALSE, FALSE, sizeof(Entry))};
    return object_states;
}

static Entry *entry_at(const DnnObjectStates *object_states, guint index) {
    return &g_array_index(object_states->entries, Entry, index);
}

void dnn_object_states_clear(DnnObjectStates *object_states) {
    for (guint i = 0; i < object_states->entries->len; i++)
        object_states->release(entry_at(object_states, i)->record);
    g_array_set_size(object_states->entries, 0);
}

void dnn_object_states_free(DnnObjectStates *object_states) {
    dnn_object_states_clear(object_states);
    g_array_unref(object_states->entries);
    g_free(object_states);
}

static float similarity(const Entry *entry, const DnnObject *object) {
    if (entry->track_id != object->track_id || entry->label != object->label)
        return 0;
    return object->track_id ? 1 : dnn_box_overlap(entry->box, object->box);
}

typedef struct {
    guint index;
    float similarity;
} BestMatch;

/* An object takes an entry's record if each is the other's best match. */
static void match_entries(DnnObjectStates *object_states, const GPtrArray *objects,
                          GPtrArray *records) {
    g_autofree BestMatch *of_entry = g_new0(BestMatch, object_states->entries->len);
    g_autofree BestMatch *of_object = g_new0(BestMatch, objects->len);
    for (guint o = 0; o < objects->len; o++) {
        for (guint m = 0; m < object_states->entries->len; m++) {
            float value = similarity(entry_at(object_states, m), objects->pdata[o]);
            if (value > of_object[o].similarity)
                of_object[o] = (BestMatch){m, value};
            if (value > of_entry[m].similarity)
                of_entry[m] = (BestMatch){o, value};
        }
    }
    for (guint o = 0; o < objects->len; o++) {
        BestMatch best = of_object[o];
        gboolean known = best.similarity >= LEAST_OVERLAP && of_entry[best.index].index == o;
        g_ptr_array_add(records, known
                                     ? g_steal_pointer(&entry_at(object_states, best.index)->record)
                                     : g_atomic_rc_box_alloc0(object_states->size));
    }
}

/* Leaves the tracks that are out of sight and may still return. */
static void keep_absent(DnnObjectStates *object_states) {
    guint kept = 0;
    for (guint i = 0; i < object_states->entries->len; i++) {
        Entry entry = *entry_at(object_states, i);
        if (!entry.record)
            continue;
        if (entry.track_id && ++entry.absent <= DNN_MOST_ABSENT_FRAMES)
            *entry_at(object_states, kept++) = entry;
        else
            object_states->release(entry.record);
    }
    g_array_set_size(object_states->entries, kept);
}

GPtrArray *dnn_object_states_update(DnnObjectStates *object_states, const GPtrArray *objects) {
    GPtrArray *records = g_ptr_array_new_full(objects->len, object_states->release);
    match_entries(object_states, objects, records);
    keep_absent(object_states);
    for (guint i = 0; i < objects->len; i++) {
        const DnnObject *object = objects->pdata[i];
        Entry entry = {object->track_id, object->label, object->box, 0,
                       g_atomic_rc_box_acquire(records->pdata[i])};
        g_array_append_val(object_states->entries, entry);
    }
    return records;
}
