#include "src/results/ledger.h"

struct DnnLedger {
    gatomicrefcount references;
    GMutex lock;
    GArray *entries; /* a ring, once it is full */
    guint64 end;
    GArray *last_zones, *closing_zones;
};

DnnLedger *dnn_ledger_new(void) {
    DnnLedger *ledger = g_new0(DnnLedger, 1);
    g_atomic_ref_count_init(&ledger->references);
    g_mutex_init(&ledger->lock);
    ledger->entries = g_array_new(FALSE, FALSE, sizeof(DnnLedgerEntry));
    ledger->last_zones = g_array_new(FALSE, FALSE, sizeof(DnnZone));
    ledger->closing_zones = g_array_new(FALSE, FALSE, sizeof(DnnZone));
    return ledger;
}

DnnLedger *dnn_ledger_ref(DnnLedger *ledger) {
    g_atomic_ref_count_inc(&ledger->references);
    return ledger;
}

void dnn_ledger_unref(DnnLedger *ledger) {
    if (!g_atomic_ref_count_dec(&ledger->references))
        return;
    g_array_unref(ledger->entries);
    g_array_unref(ledger->last_zones);
    g_array_unref(ledger->closing_zones);
    g_mutex_clear(&ledger->lock);
    g_free(ledger);
}

bool dnn_ledger_is_abandoned(DnnLedger *ledger) {
    return g_atomic_ref_count_compare(&ledger->references, 1);
}

static DnnLedgerEntry *entry_at(const DnnLedger *ledger, guint64 position) {
    return &g_array_index(ledger->entries, DnnLedgerEntry, position % DNN_LEDGER_CAPACITY);
}

static guint64 oldest_kept(const DnnLedger *ledger) {
    return ledger->end - ledger->entries->len;
}

static void keep_counts(GArray *kept, const GArray *zones) {
    g_array_append_vals(g_array_set_size(kept, 0), zones->data, zones->len);
    for (guint i = 0; i < kept->len; i++) {
        g_array_index(kept, DnnZone, i).n_points = 0;
        g_array_index(kept, DnnZone, i).points = NULL;
    }
}

DnnLedgerMark dnn_ledger_write(DnnLedger *ledger, const DnnEvent *events, guint count,
                               const GArray *zones, guint64 stream_time, bool is_closing) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ledger->lock);
    gint64 now = g_get_monotonic_time();
    g_array_set_size(ledger->entries, MIN(ledger->end + count, DNN_LEDGER_CAPACITY));
    for (guint i = 0; i < count; i++)
        *entry_at(ledger, ledger->end++) =
            (DnnLedgerEntry){events[i], stream_time, now, is_closing};
    keep_counts(ledger->last_zones, zones);
    if (is_closing)
        keep_counts(ledger->closing_zones, zones);
    return (DnnLedgerMark){ledger, ledger->end - count, ledger->end};
}

guint64 dnn_ledger_end(DnnLedger *ledger) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ledger->lock);
    return ledger->end;
}

guint64 dnn_ledger_find(DnnLedger *ledger, gint64 time) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ledger->lock);
    guint64 position = ledger->end;
    while (position > oldest_kept(ledger) && entry_at(ledger, position - 1)->written_at >= time)
        position--;
    return position;
}

guint64 dnn_ledger_read(DnnLedger *ledger, guint64 first, guint64 end, GArray *entries) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ledger->lock);
    guint64 kept = MIN(MAX(first, oldest_kept(ledger)), MAX(first, end));
    for (guint64 position = kept; position < end; position++)
        g_array_append_vals(entries, entry_at(ledger, position), 1);
    return kept - first;
}

void dnn_ledger_read_zones(DnnLedger *ledger, bool at_closing, GArray *zones) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ledger->lock);
    const GArray *kept =
        at_closing && ledger->closing_zones->len ? ledger->closing_zones : ledger->last_zones;
    g_array_append_vals(zones, kept->data, kept->len);
}
