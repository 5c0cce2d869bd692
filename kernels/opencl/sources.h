/* The text of the .cl files in this folder, embedded at build time. */
#pragma once

typedef struct {
    const char *file;          /* relative to this folder */
    const char *const *pieces; /* of its text, up to a NULL; files share what they include */
    /* What it defines, with spaces between: its macros, and its functions, types and constants. */
    const char *macros, *names;
} DnnClSource;

/* Ends with a NULL file. */
extern const DnnClSource dnn_cl_sources[];
/* Changes whenever one of them does. */
extern const char dnn_cl_sources_digest[];
