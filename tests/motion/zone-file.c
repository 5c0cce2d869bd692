#include "src/tracking/zone-file.h"

#include <glib/gstdio.h>

#define LINE "'name': 'gate', 'line': [[0, 0.5], [1, 0.5]]"
#define ZONES(text) "{'version': 1, 'zones': [{" text "}]}"

static void assert_refused(const char *with_single_quotes, const char *pattern) {
    g_autofree char *text = g_strdelimit(g_strdup(with_single_quotes), "'", '"');
    g_autofree char *wanted = g_strdelimit(g_strconcat("z.json*", pattern, "*", NULL), "'", '"');
    g_autoptr(GError) error = NULL;
    g_assert_null(dnn_zone_file_parse("z.json", text, &error));
    if (!g_pattern_match_simple(wanted, error->message))
        g_test_fail_printf("%s is not like %s", error->message, wanted);
}

static void faults_are_named(void) {
    static const char *const cases[][2] = {
        {"{'zones': [{" LINE "}]}", "'version' is missing"},
        {"{'version': 2, 'areas': []}", "'version' is 2"},
        {"{'version': 1}", "'zones' is missing"},
        {"{'version': 1,\n'zones': [{" LINE "},]}", ":2*trailing comma"},
        {"<!DOCTYPE html>", "HTML"},
        {ZONES("'line': [[0, 0], [1, 1]]"), "'zones[0].name' is missing"},
        {ZONES("'name': 'a'"), "'a' must have either a 'polygon' or a 'line'"},
        {ZONES(LINE ", 'polygon': [[0, 0], [1, 0], [1, 1]]"), "'gate' must have either"},
        {ZONES("'name': 'a', 'poligon': []"), "'zones[0].poligon'*nearest*'polygon'"},
        {ZONES(LINE "}, {" LINE), "'zones[1].name' is 'gate', like an earlier"},
        {ZONES("'name': 'a', 'line': [[0, 0], [640, 360]]"), "line[1]' of 'a'*not pixels"},
        {ZONES("'name': 'a', 'line': [[0, 0], [0, 5, 0, 5]]"), "line[1]'*[x, y]"},
        {ZONES("'name': 'a', 'line': [[0, 0], ['1', 1]]"), "line[1]'*a number"},
        {ZONES("'name': 'a', 'line': [[0.5, 0.5], [0.5, 0.5]]"), "of 'a' has no length"},
        {ZONES("'name': 'a', 'polygon': [[0, 0], [1, 1]]"), "3 to 256 points"},
        {ZONES("'name': 'a', 'polygon': [[0, 0], [0.3, 0.3], [1, 1]]"), "of 'a' has no area"},
        {ZONES("'name': 'a', 'polygon': [[0, 0], [1, 0], [0, 1], [1, 1]]"), "crosses itself"},
        {ZONES(LINE ", 'dwell': 2"), "'gate' is a line"},
        {ZONES(LINE ", 'anchor': 'feet'"), "one of center, bottom, top"},
        {ZONES(LINE ", 'color': 'red'"), "#RRGGBB"},
        {ZONES(LINE ", 'classes': 'car'"), "'zones[0].classes' is 'car'; expected an array"},
        {ZONES(LINE ", 'margin': -1"), "'zones[0].margin' is -1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void limits_are_stated(void) {
    g_autoptr(GString) zones = g_string_new("{'version': 1, 'zones': [{}");
    g_autoptr(GString) points =
        g_string_new("{'version': 1, 'zones': [{'name': 'a', 'line': [[0, 0]");
    for (int i = 0; i < DNN_MAX_ZONES; i++)
        g_string_append(zones, ", {}");
    for (int i = 0; i < DNN_MAX_ZONE_POINTS; i++)
        g_string_append(points, ", [1, 1]");
    assert_refused(g_string_append(zones, "]}")->str, "1 to 256 objects");
    assert_refused(g_string_append(points, "]}]}")->str, "2 to 256 points");
}

static void a_file_from_windows_reads_like_a_clean_one(void) {
    char text[] =
        "\xEF\xBB\xBF{\r\n\t'version': 1,\r\n\t'zones': [{'name': 'Entrée nord',\r\n"
        "\t'polygon': [[0, 0], [1.0, 0], [1, 5e-1]], 'anchor': 'Bottom', 'dwell': 1.5,\r\n"
        "\t'color': '#FFaa00', 'classes': ['Person']}]\r\n}\r\n\r\n";
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp("mes zones é XXXXXX.JSON", &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, g_strdelimit(text, "'", '"'), -1, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rules = dnn_zone_file_read(path, &error);
    g_assert_no_errno(g_remove(path));
    g_assert_no_error(error);
    const DnnZoneRule *rule = rules->pdata[0];
    g_assert_cmpstr(rule->zone.name, ==, "Entrée nord");
    g_assert_true(rule->zone.n_points == 3 && rule->zone.points[2].y == 0.5F);
    g_assert_true(rule->anchor == DNN_ANCHOR_BOTTOM && rule->dwell == 1500000000);
    g_assert_cmphex(rule->zone.color, ==, 0xFFAA00);
    g_assert_true(dnn_zone_rule_names(rule, "person") && !dnn_zone_rule_names(rule, "persona"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/zone-file/faults", faults_are_named);
    g_test_add_func("/zone-file/limits", limits_are_stated);
    g_test_add_func("/zone-file/windows", a_file_from_windows_reads_like_a_clean_one);
    return g_test_run();
}
