#include "src/tracking/object-states.h"

#include "src/results/box.h"

#define LEAST_OVERLAP 0.3f

typedef struct {
    int track_id;
    const char *label;
    DnnBox box;
    int absent;      /* frames since it was seen */
    gpointer record; /* NULL once an object of the current frame has taken it */
} Member;

struct DnnRoster {
    gsize size;
    GDestroyNotify release;
    GArray *members;
};

DnnRoster *dnn_roster_new(gsize size, GDestroyNotify release) {
    DnnRoster *roster = g_new(DnnRoster, 1);
    *roster = (DnnRoster){size, release, g_array_new(FALSE, FALSE, sizeof(Member))};
    return roster;
}

static Member *member_at(const DnnRoster *roster, guint index) {
    return &g_array_index(roster->members, Member, index);
}

void dnn_roster_clear(DnnRoster *roster) {
    for (guint i = 0; i < roster->members->len; i++)
        roster->release(member_at(roster, i)->record);
    g_array_set_size(roster->members, 0);
}

void dnn_roster_free(DnnRoster *roster) {
    dnn_roster_clear(roster);
    g_array_unref(roster->members);
    g_free(roster);
}

static float likeness(const Member *member, const DnnObject *object) {
    if (member->track_id != object->track_id || member->label != object->label)
        return 0;
    return object->track_id ? 1 : dnn_box_overlap(member->box, object->box);
}

typedef struct {
    guint index;
    float likeness;
} Favourite;

/* An object takes a member's record if each is the other's favourite. */
static void hand_over(DnnRoster *roster, const GPtrArray *objects, GPtrArray *records) {
    g_autofree Favourite *of_member = g_new0(Favourite, roster->members->len);
    g_autofree Favourite *of_object = g_new0(Favourite, objects->len);
    for (guint o = 0; o < objects->len; o++) {
        for (guint m = 0; m < roster->members->len; m++) {
            float value = likeness(member_at(roster, m), objects->pdata[o]);
            if (value > of_object[o].likeness)
                of_object[o] = (Favourite){m, value};
            if (value > of_member[m].likeness)
                of_member[m] = (Favourite){o, value};
        }
    }
    for (guint o = 0; o < objects->len; o++) {
        Favourite best = of_object[o];
        gboolean known = best.likeness >= LEAST_OVERLAP && of_member[best.index].index == o;
        g_ptr_array_add(records, known ? g_steal_pointer(&member_at(roster, best.index)->record)
                                       : g_atomic_rc_box_alloc0(roster->size));
    }
}

/* Leaves the tracks that are out of sight and may still return. */
static void keep_absent(DnnRoster *roster) {
    guint kept = 0;
    for (guint i = 0; i < roster->members->len; i++) {
        Member member = *member_at(roster, i);
        if (!member.record)
            continue;
        if (member.track_id && ++member.absent <= DNN_ROSTER_PATIENCE)
            *member_at(roster, kept++) = member;
        else
            roster->release(member.record);
    }
    g_array_set_size(roster->members, kept);
}

GPtrArray *dnn_roster_call(DnnRoster *roster, const GPtrArray *objects) {
    GPtrArray *records = g_ptr_array_new_full(objects->len, roster->release);
    hand_over(roster, objects, records);
    keep_absent(roster);
    for (guint i = 0; i < objects->len; i++) {
        const DnnObject *object = objects->pdata[i];
        Member member = {object->track_id, object->label, object->box, 0,
                         g_atomic_rc_box_acquire(records->pdata[i])};
        g_array_append_val(roster->members, member);
    }
    return records;
}
