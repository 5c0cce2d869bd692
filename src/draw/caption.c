#include "src/draw/caption.h"

static void append_class(GString *text, const char *label, int label_id) {
    if (label && *label)
        g_string_append(text, label);
    else
        g_string_append_printf(text, "%d", label_id);
}

static void append_payload(GString *text, const DnnObject *object, DnnPayloadKind kind) {
    int count = 0;
    const float *values = dnn_object_payload(object, kind, &count);
    DnnPayloadForm form = dnn_payload_types[kind].form;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (form == DNN_FORM_TEXT)
        g_string_append(text, (const char *)values);
    else if (form == DNN_FORM_NUMBER)
        g_string_append(text, g_ascii_formatd(number, sizeof number,
                                              ABS(*values) < 100 ? "%.3g" : "%.0f", *values));
    else
        g_string_append_printf(text, "[%d]", count);
}

char *dnn_object_caption(const DnnObject *object) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_class(text, object->label, object->label_id);
    if (object->track_id)
        g_string_append_printf(text, " #%d", object->track_id);
    g_string_append_printf(text, " %.0f%%", 100.0 * object->confidence);
    for (guint i = 0; object->attributes && i < object->attributes->len; i++) {
        const DnnAttribute *attribute = &g_array_index(object->attributes, DnnAttribute, i);
        g_string_append(text, " · ");
        append_class(text, attribute->label, attribute->label_id);
    }
    for (DnnPayloadKind kind = 0; kind < DNN_N_PAYLOADS; kind++) {
        DnnPayloadForm form = dnn_payload_types[kind].form;
        if (object->payloads[kind] && (form == DNN_FORM_TEXT || form == DNN_FORM_NUMBER))
            append_payload(g_string_append(text, " · "), object, kind);
    }
    for (guint i = 0; object->track_id && object->zones && i < object->zones->len; i++) {
        const DnnPresence *presence = &g_array_index(object->zones, DnnPresence, i);
        g_string_append_printf(text, " · %s %" G_GINT64_FORMAT " s", presence->zone,
                               presence->dwell / 1000000000);
    }
    return g_utf8_make_valid(text->str, -1);
}

static void append_field(GString *text, const DnnObject *object, const char *name) {
    const DnnAttribute *attribute = dnn_object_attribute(object, name);
    if (attribute)
        append_class(text, attribute->label, attribute->label_id);
    else if (g_str_equal(name, "label"))
        append_class(text, object->label, object->label_id);
    else if (g_str_equal(name, "id") && object->track_id)
        g_string_append_printf(text, "%d", object->track_id);
    else if (g_str_equal(name, "confidence"))
        g_string_append_printf(text, "%.0f%%", 100.0 * object->confidence);
    for (DnnPayloadKind kind = 0; !attribute && kind < DNN_N_PAYLOADS; kind++)
        if (object->payloads[kind] && g_strcmp0(name, dnn_payload_types[kind].name) == 0)
            append_payload(text, object, kind);
}

char *dnn_object_format_caption(const DnnObject *object, const char *format) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *c = format; *c; c++) {
        const char *end = *c == '{' ? strchr(c, '}') : NULL;
        g_autofree char *name = end ? g_strndup(c + 1, end - c - 1) : NULL;
        if (name)
            append_field(text, object, name);
        else
            g_string_append_c(text, *c);
        c = end ? end : c;
    }
    return g_strstrip(g_utf8_make_valid(text->str, -1));
}
