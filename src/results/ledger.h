/* The events of one zone counter, in order. Frames can be dropped or repeated on their way to a
 * publisher, so it reads the events here, and a frame only says how far it may read. Counted; any
 * thread. */
#pragma once

#include <stdbool.h>

#include "src/results/zone.h"

/* The newest so many events are kept. */
#define DNN_LEDGER_CAPACITY 65536

typedef struct DnnLedger DnnLedger;

/* Positions count a ledger's events from 0. A frame's own are those from `first` up to `end`. */
typedef struct {
    DnnLedger *ledger;
    guint64 first, end;
} DnnLedgerMark;

typedef struct {
    DnnEvent event;
    guint64 stream_time; /* of its frame, as the writer gave it */
    gint64 written_at;   /* g_get_monotonic_time() */
    bool is_closing;     /* it came at the end of a run of frames, and belongs to none */
} DnnLedgerEntry;

DnnLedger *dnn_ledger_new(void);
DnnLedger *dnn_ledger_ref(DnnLedger *ledger);
void dnn_ledger_unref(DnnLedger *ledger);
/* Whether the caller's is the only reference, so that nothing more can be written. */
bool dnn_ledger_is_abandoned(DnnLedger *ledger);

/* Appends events, with the DnnZones as they stand after them. The mark holds no reference. */
DnnLedgerMark dnn_ledger_write(DnnLedger *ledger, const DnnEvent *events, guint count,
                               const GArray *zones, guint64 stream_time, bool is_closing);

guint64 dnn_ledger_end(DnnLedger *ledger);
/* The position of the first kept event that was written at that monotonic time or later. */
guint64 dnn_ledger_find(DnnLedger *ledger, gint64 time);

/* Appends the DnnLedgerEntries from `first` up to `end`, and returns how many of them are no longer
 * kept. */
guint64 dnn_ledger_read(DnnLedger *ledger, guint64 first, guint64 end, GArray *entries);

/* Appends the DnnZones, without their points, as they stood after the last write or, with
 * `at_closing`, after the last closing one. */
void dnn_ledger_read_zones(DnnLedger *ledger, bool at_closing, GArray *zones);
