#include "gst/elements/publish/event-reader.h"

typedef struct {
    DnnLedger *ledger;
    guint64 position;
    gboolean is_upstream;
} Cursor;

struct GstDnnEventReader {
    GArray *cursors;
    gint64 started;
    gint64 last_sequence;
    guint64 missed;
};

GstDnnLineEvents gst_dnn_line_events_new(void) {
    return (GstDnnLineEvents){g_array_new(FALSE, FALSE, sizeof(GstDnnNumberedEvent)),
                              g_array_new(FALSE, FALSE, sizeof(DnnZone))};
}

void gst_dnn_line_events_clear(GstDnnLineEvents *line) {
    g_clear_pointer(&line->events, g_array_unref);
    g_clear_pointer(&line->zones, g_array_unref);
}

static void clear_cursor(gpointer cursor) {
    dnn_ledger_unref(((Cursor *)cursor)->ledger);
}

GstDnnEventReader *gst_dnn_event_reader_new(void) {
    GstDnnEventReader *reader = g_new0(GstDnnEventReader, 1);
    reader->cursors = g_array_new(FALSE, FALSE, sizeof(Cursor));
    g_array_set_clear_func(reader->cursors, clear_cursor);
    reader->started = g_get_monotonic_time();
    return reader;
}

void gst_dnn_event_reader_free(GstDnnEventReader *reader) {
    g_array_unref(reader->cursors);
    g_free(reader);
}

static Cursor *cursor_at(const GstDnnEventReader *reader, guint index) {
    return &g_array_index(reader->cursors, Cursor, index);
}

/* A new cursor starts no later than `first`. */
static Cursor *cursor_for(GstDnnEventReader *reader, DnnLedger *ledger, guint64 first) {
    for (guint i = 0; i < reader->cursors->len; i++)
        if (cursor_at(reader, i)->ledger == ledger)
            return cursor_at(reader, i);
    guint64 since_start = dnn_ledger_find(ledger, reader->started);
    Cursor cursor = {dnn_ledger_ref(ledger), MIN(first, since_start), FALSE};
    g_array_append_val(reader->cursors, cursor);
    return cursor_at(reader, reader->cursors->len - 1);
}

void gst_dnn_event_reader_set_upstream(GstDnnEventReader *reader, const GPtrArray *ledgers) {
    for (guint i = reader->cursors->len; i-- > 0;) {
        Cursor *cursor = cursor_at(reader, i);
        cursor->is_upstream = FALSE;
        if (dnn_ledger_is_abandoned(cursor->ledger) &&
            cursor->position == dnn_ledger_end(cursor->ledger))
            g_array_remove_index(reader->cursors, i);
    }
    /* The nearest comes first there, and last in a frame's results. */
    for (guint i = ledgers->len; i-- > 0;)
        cursor_for(reader, ledgers->pdata[i], G_MAXUINT64)->is_upstream = TRUE;
}

static GArray *read_entries(GstDnnEventReader *reader, Cursor *cursor, guint64 end) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(DnnLedgerEntry));
    guint64 missed = dnn_ledger_read(cursor->ledger, cursor->position, end, entries);
    reader->missed += missed;
    reader->last_sequence += (gint64)missed;
    cursor->position = MAX(cursor->position, end);
    return entries;
}

static void add_event(GstDnnLineEvents *line, const DnnLedgerEntry *entry, gboolean is_own) {
    GstDnnNumberedEvent numbered = {
        entry->event, 0, is_own || entry->is_closing ? GST_CLOCK_TIME_NONE : entry->stream_time};
    g_array_append_val(line->events, numbered);
}

/* An object's id holds only in one frame, and can change on the way, so it is looked up by track.
 */
static void find_objects(GstDnnLineEvents *line, const DnnResults *results) {
    g_autoptr(GHashTable) by_track = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; results && i < results->objects->len; i++)
        g_hash_table_insert(by_track, &dnn_results_object(results, i)->track_id,
                            dnn_results_object(results, i));
    for (guint i = 0; i < line->events->len; i++) {
        DnnEvent *event = &g_array_index(line->events, GstDnnNumberedEvent, i).event;
        const DnnObject *object =
            event->object_id ? g_hash_table_lookup(by_track, &event->track_id) : NULL;
        event->object_id = object ? object->id : 0;
    }
}

/* `results` are those of the line's frame, or NULL. */
static void finish_line(GstDnnEventReader *reader, GstDnnLineEvents *line,
                        const DnnResults *results) {
    if (line->events->len)
        find_objects(line, results);
    for (guint i = 0; i < line->events->len; i++)
        g_array_index(line->events, GstDnnNumberedEvent, i).sequence = ++reader->last_sequence;
}

static void read_to_mark(GstDnnEventReader *reader, DnnLedgerMark mark, GstDnnLineEvents *closing,
                         GstDnnLineEvents *own) {
    Cursor *cursor = cursor_for(reader, mark.ledger, mark.first);
    if (cursor->position >= mark.end)
        return;
    g_autoptr(GArray) entries = read_entries(reader, cursor, mark.end);
    guint n_closing = entries->len;
    while (n_closing && !g_array_index(entries, DnnLedgerEntry, n_closing - 1).is_closing)
        n_closing--;
    for (guint i = 0; i < entries->len; i++)
        add_event(i < n_closing ? closing : own, &g_array_index(entries, DnnLedgerEntry, i),
                  mark.end - entries->len + i >= mark.first);
    if (n_closing)
        dnn_ledger_read_zones(mark.ledger, true, closing->zones);
}

static gboolean has_mark(const DnnResults *results, const DnnLedger *ledger) {
    for (guint i = 0; i < results->marks->len; i++)
        if (g_array_index(results->marks, DnnLedgerMark, i).ledger == ledger)
            return TRUE;
    return FALSE;
}

void gst_dnn_event_reader_read(GstDnnEventReader *reader, const DnnResults *results,
                               GstDnnLineEvents *closing, GstDnnLineEvents *own) {
    for (guint i = 0; i < reader->cursors->len; i++) {
        DnnLedger *ledger = cursor_at(reader, i)->ledger;
        if (cursor_at(reader, i)->is_upstream && !has_mark(results, ledger)) {
            guint64 end = dnn_ledger_end(ledger);
            read_to_mark(reader, (DnnLedgerMark){ledger, end, end}, closing, own);
        }
    }
    for (guint i = 0; i < results->marks->len; i++)
        read_to_mark(reader, g_array_index(results->marks, DnnLedgerMark, i), closing, own);
    finish_line(reader, closing, NULL);
    finish_line(reader, own, results);
}

void gst_dnn_event_reader_drain(GstDnnEventReader *reader, GstDnnLineEvents *closing) {
    for (guint i = 0; i < reader->cursors->len; i++) {
        Cursor *cursor = cursor_at(reader, i);
        g_autoptr(GArray) entries = read_entries(reader, cursor, dnn_ledger_end(cursor->ledger));
        for (guint k = 0; k < entries->len; k++)
            add_event(closing, &g_array_index(entries, DnnLedgerEntry, k), FALSE);
        if (entries->len || cursor->is_upstream)
            dnn_ledger_read_zones(cursor->ledger, false, closing->zones);
    }
    finish_line(reader, closing, NULL);
}

guint64 gst_dnn_event_reader_take_missed(GstDnnEventReader *reader) {
    guint64 missed = reader->missed;
    reader->missed = 0;
    return missed;
}
