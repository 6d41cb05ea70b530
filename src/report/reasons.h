/* The ledger's words in plain English. One that is not known comes back as it is. */
#ifndef SUNDOG_REPORT_REASONS_H
#define SUNDOG_REPORT_REASONS_H

/* Why a segment has its size: as a label, and in full. */
const char *reason_label(const char *reason);
const char *reason_phrase(const char *reason);

const char *reason_for_ending(const char *ended_by);

#endif
