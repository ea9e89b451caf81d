/* What `compare` and `report` say about two profiles. The comparison must have a `profile`. */
#pragma once

#include "analysis/compare.h"
#include "base/units.h"
#include "format/document.h"

/* The change in the whole, and the table of its parts. */
void profile_comparison_describe(Document *document, const Comparison *comparison);

/* An item that names the two precisions, where they differ. */
void profile_comparison_note_precision(Document *document, const ProfileChanges *changes);

/* The conclusion, in a sentence or two. The caller frees it. */
char *profile_comparison_summary(const Comparison *comparison);

json_t *profile_comparison_to_json(const Comparison *comparison);

/* How many of the parts are worth a row of their own; at least one. */
guint profile_comparison_count_listed(const ProfileChanges *changes);

/* What changed inside a part: "other kernels: +aten::contiguous". The caller frees it. */
char *profile_comparison_cause(const ProfilePart *part);

/* A change in time with its sign: "+1.2 ms". */
UnitsText profile_comparison_signed(double change_s);
