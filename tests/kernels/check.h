/* The kernel checker's parts. */
#pragma once

#include "tests/kernels/targets.h"

/* One test on one target. */
typedef struct {
    const CheckTarget *target;
    DnnBackend *backend;
    const char *name;
    GRand *random; /* seeded by the name */
    bool bench;
    double tolerance; /* for graphs; the target's, unless a case has its own */
} Check;

typedef void CheckFunc(const Check *check, const void *data);

/* Adds a test, named by the format, for `target` if the filter lets it through. */
void check_add(const CheckTarget *target, CheckFunc *func, const void *data, const char *format,
               ...) G_GNUC_PRINTF(4, 5);

/* NULL, with the test marked as skipped, if the target cannot run here. */
DnnBackend *check_backend_of(const CheckTarget *target);

void check_note_kernel(const Check *check, const char *kernel);

/* Fails the test at the first value whose error over 1 + its size is past the tolerance. */
void check_values(const Check *check, const char *what, const float *found, const float *expected,
                  size_t count, double tolerance);

void check_add_blocks(const CheckTarget *target);
void check_add_convolutions(const CheckTarget *target);
void check_add_integers(const CheckTarget *target);
void check_add_joins(const CheckTarget *target);
void check_add_operators(const CheckTarget *target);
void check_add_pictures(const CheckTarget *target);
void check_add_selections(const CheckTarget *target);
