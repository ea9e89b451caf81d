#include "tables/health_print.h"

#include "format/output_format.h"
#include "format/phrase.h"

#include <math.h>

static const TableColour verdict_colours[] = {TABLE_GOOD, TABLE_WARNING, TABLE_WARNING, TABLE_BAD};

static const char *check_status(const HealthCheck *check)
{
    if (isnan(check->measured))
        return case_status_names[check->item ? check->item->status : CASE_NOT_RUN];
    return check->is_low ? "low" : isnan(check->expected) ? "unknown" : "ok";
}

static const char *check_basis(const HealthCheck *check)
{
    return isnan(check->expected) ? NULL : check->is_derived ? "derived" : "measured";
}

static TableCell *add_figure(Table *table, double value)
{
    return isnan(value) ? table_text(table, "-") : table_format(table, "%.*f", value < 100, value);
}

static Table *checks_table(const Health *health)
{
    static const char *const numbers[] = {"measured", "expected", "passes from", "ceiling"};
    Table *table = table_new();
    table_column(table, "check", TABLE_LEFT);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        table_column(table, numbers[i], TABLE_RIGHT);
    table_column(table, "unit", TABLE_LEFT);
    table_column(table, "MHz", TABLE_RIGHT);
    table_column(table, "status", TABLE_LEFT);
    for (HealthCheckId id = 0; id < HEALTH_CHECKS; id++) {
        const HealthCheck *check = &health->checks[id];
        table_row(table);
        table_text(table, check->title);
        add_figure(table, check->measured);
        add_figure(table, check->expected);
        add_figure(table, check->least);
        add_figure(table, check->ceiling);
        table_text(table, check->unit);
        add_figure(table, check->telemetry.sm_clock_mhz);
        table_text(table, check_status(check))->colour = check->is_low ? TABLE_BAD
                                                         : check->measured >= check->least
                                                             ? TABLE_GOOD
                                                             : TABLE_WARNING;
    }
    return table;
}

static Table *fleet_table(const GPtrArray *gpus)
{
    Table *table = table_new();
    table_column(table, "result", TABLE_LEFT);
    table_column(table, "GPU", TABLE_LEFT);
    for (HealthCheckId id = 0; id < HEALTH_CHECKS; id++)
        table_column(table, ((const Health *)gpus->pdata[0])->checks[id].name, TABLE_RIGHT);
    table_column(table, "expectations", TABLE_LEFT);
    table_column(table, "verdict", TABLE_LEFT);
    for (guint i = 0; i < gpus->len; i++) {
        const Health *health = gpus->pdata[i];
        table_row(table);
        table_text(table, health->path);
        table_text(table,
                   health->result ? result_environment_text(health->result, "device.name") : "");
        for (HealthCheckId id = 0; id < HEALTH_CHECKS; id++)
            add_figure(table, health->checks[id].measured)->colour =
                health->checks[id].is_low ? TABLE_BAD : TABLE_PLAIN;
        table_text(table, check_basis(&health->checks[HEALTH_FP32]));
        table_text(table, health_verdict_names[health->verdict])->colour =
            verdict_colours[health->verdict];
    }
    return table;
}

static void add_findings(Document *document, const Health *health)
{
    for (guint i = 0; i < health->findings->len; i++) {
        const HealthFinding *finding = &g_array_index(health->findings, HealthFinding, i);
        document_item(document, finding->is_fault ? TABLE_BAD : TABLE_PLAIN, "%s (%s): %s",
                      finding->is_fault ? "Fault" : "Note", finding->cause, finding->text);
    }
}

static void add_one(Document *document, const Health *health)
{
    static const char *const verdicts[] = {
        "The GPU is sound.",
        "No verdict: gpubench does not know what this GPU should reach in every check.",
        "No verdict: not every check was measured.",
        "The GPU is faulty.",
    };
    g_autofree char *machine =
        health->result ? phrase_machine(health->result) : g_strdup(health->path);
    document_paragraph(document, TABLE_BOLD, "%s", machine);
    document_table(document, checks_table(health));
    const HealthCheck *fp32 = &health->checks[HEALTH_FP32];
    if (check_basis(fp32))
        document_paragraph(document, TABLE_DIM, "%s",
                           fp32->is_derived
                               ? "The expectations are derived from this GPU's ceilings. No card "
                                 "of its model was measured, so they are lenient."
                               : "The expectations were measured on sound cards of this model.");
    add_findings(document, health);
    document_paragraph(document, verdict_colours[health->verdict], "%s", verdicts[health->verdict]);
}

static bool repeats_a_gpu(const GPtrArray *gpus)
{
    g_autoptr(GHashTable) uuids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < gpus->len; i++) {
        const Result *result = ((const Health *)gpus->pdata[i])->result;
        const char *uuid = result ? result_environment_text(result, "device.uuid") : "";
        if (*uuid && !g_hash_table_add(uuids, (char *)uuid))
            return true;
    }
    return false;
}

static void add_fleet(Document *document, const GPtrArray *gpus)
{
    document_table(document, fleet_table(gpus));
    document_paragraph(document, TABLE_DIM,
                       "Arithmetic is in TFLOP/s, and the rest in GB/s. `gpubench health RESULT` "
                       "shows one GPU's expectations.");
    unsigned counts[HEALTH_FAULTY + 1] = {0};
    for (guint i = 0; i < gpus->len; i++) {
        const Health *health = gpus->pdata[i];
        counts[health->verdict]++;
        if (health->findings->len == 0)
            continue;
        if (health->result)
            document_paragraph(document, TABLE_BOLD, "%s: %s on %s", health->path,
                               result_environment_text(health->result, "device.uuid"),
                               result_environment_text(health->result, "host"));
        else
            document_paragraph(document, TABLE_BOLD, "%s", health->path);
        add_findings(document, health);
    }
    g_autofree char *summary = phrase_counts(counts, health_verdict_names, G_N_ELEMENTS(counts));
    document_paragraph(document, counts[HEALTH_FAULTY] ? TABLE_BAD : TABLE_PLAIN, "%u %s: %s.",
                       gpus->len, repeats_a_gpu(gpus) ? "results, some of the same GPU" : "GPUs",
                       summary);
}

void health_print(FILE *out, const GPtrArray *gpus)
{
    g_autoptr(Document) document = document_new();
    if (gpus->len == 1)
        add_one(document, gpus->pdata[0]);
    else
        add_fleet(document, gpus);
    document_print(out, document);
}

static json_t *check_to_json(const HealthCheck *check)
{
    json_t *object = json_object();
    json_put_text(object, "check", check->name);
    json_put_text(object, "status", check_status(check));
    json_put_text(object, "unit", check->unit);
    json_put_number(object, "measured", check->measured);
    json_put_number(object, "expected", check->expected);
    json_put_number(object, "least", check->least);
    json_put_number(object, "ceiling", check->ceiling);
    json_put_text(object, "basis", check_basis(check));
    json_put_number(object, "peers", check->peers);
    json_put_number(object, "sm_clock_mhz", check->telemetry.sm_clock_mhz);
    return object;
}

static json_t *health_to_json(const Health *health)
{
    json_t *checks = json_array();
    for (HealthCheckId id = 0; id < HEALTH_CHECKS; id++)
        json_array_append_new(checks, check_to_json(&health->checks[id]));
    json_t *findings = json_array();
    for (guint i = 0; i < health->findings->len; i++) {
        const HealthFinding *finding = &g_array_index(health->findings, HealthFinding, i);
        json_array_append_new(findings,
                              json_pack("{s:s, s:b, s:o}", "cause", finding->cause, "fault",
                                        finding->is_fault, "text", json_from_text(finding->text)));
    }
    const json_t *environment = health->result ? health->result->environment : NULL;
    return json_pack("{s:o, s:O?, s:O?, s:O?, s:s, s:o, s:o}", "result",
                     json_from_text(health->path), "host", json_at(environment, "host"), "device",
                     json_at(environment, "device.name"), "uuid",
                     json_at(environment, "device.uuid"), "verdict",
                     health_verdict_names[health->verdict], "checks", checks, "findings", findings);
}

void health_print_json(FILE *out, const GPtrArray *gpus)
{
    json_t *list = json_array();
    for (guint i = 0; i < gpus->len; i++)
        json_array_append_new(list, health_to_json(gpus->pdata[i]));
    g_autoptr(json_t) object = json_pack(
        "{s:s, s:o}", "verdict", health_verdict_names[health_worst_verdict(gpus)], "gpus", list);
    output_format_json(out, object);
}
