/* What the supervisor and gpubench-worker say to each other: Channel messages on descriptor 3, one
 * reply to each request. The worker ends when the channel closes.
 *
 * {"op": "open", "device": "cpu" | "N", "libraries": {NAME: PATH}}
 *     -> {"device": {...}, "driver": {"version", "cuda"}}, the fingerprint's members of those names
 *     -> {"error": TEXT}
 *     It comes first. A worker that is to count is also given cupti and nvperf_* libraries.
 * {"op": "time", "job": JOB}
 *     -> {"case": CASE}: its status and, where ok, one round
 * {"op": "count", "job": JOB, "counters": [GROUP | METRIC], "collector": "auto" | "papi" | "cupti",
 *  "time_s": SECONDS, "next": [JOB]}
 *     -> {"case": CASE}: not_run, with counters, kernels, series and the bottleneck
 *     The names come from names_resolve(), as do those under "series" in the job's settings.
 *     "time_s" is the case's timed result, for formulas and the bottleneck.
 *     "next" are the jobs of the coming requests, which the worker may set up and count ahead.
 * {"op": "metrics", "libraries": {NAME: PATH}, ...} needs no "open", and takes one of
 *     "check": [METRIC] -> {}, where some chip has each
 *     "chip": NAME | "device": N, "groups": [GROUP], "pattern": TEXT
 *         -> {"chip", "passes": {GROUP: N}, "metrics": catalog_search()}
 *     "device": N, "probe": true, after "open" -> {"chip"}, where its counters can be read
 *     -> {"error": TEXT}, with "bad_input": true where a name is at fault
 *
 * JOB is job_to_json() and CASE is case_to_json(). Any reply may also carry
 *     "libraries": libraries_loaded(), where that has changed
 *     "warnings": [TEXT], for the whole result
 *     "spent": true, where the device is unusable and the worker must be started again
 */
#pragma once

enum { PROTOCOL_DESCRIPTOR = 3 };
