#include "counters/subject.h"

Subject subject_new(const Device *device, bool (*launch)(void *data, GError **error), void *data,
                    bool cold)
{
    GHashTable *taken = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return (Subject){device, launch, data, cold, .taken = taken};
}

void subject_clear(Subject *subject)
{
    g_clear_pointer(&subject->taken, g_hash_table_unref);
}

bool subject_prepare(const Subject *subject, GError **error)
{
    return subject->cold ? subject->device->flush_cache(error) : subject_run(subject, error);
}

bool subject_run(const Subject *subject, GError **error)
{
    return subject->launch(subject->data, error) && subject->device->wait(error);
}
