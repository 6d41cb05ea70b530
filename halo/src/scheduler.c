#include "scheduler.h"

#include <stdlib.h>
#include <string.h>

/* A smaller part would be no faster. */
enum { LEAST_PART_WORDS = 2 * BLOCK_THREADS };

static int64_t words_of(const halo_exchange *exchange, const halo_link *link)
{
    int64_t words = 0;
    for (int field = 0; field < exchange->field_count; field++) {
        const unsigned bytes = exchange->fields[field]->column.entry_bytes;
        words += bytes / halo_word_bytes(bytes);
    }
    return words * link->capacity;
}

/* Collective. The size of part that leaves about one task of a step to each block, on every rank.
 */
static int64_t part_words(const halo_exchange *exchange)
{
    const halo_plan *plan = exchange->plan;
    const int blocks = exchange->context->space->blocks(exchange->context->sharers);
    int64_t words[HALO_MOST_PULSES][2] = {0};
    int links[HALO_MOST_PULSES][2] = {0};
    int64_t least = blocks == 1 ? INT32_MAX : LEAST_PART_WORDS;
    for (const halo_link *link = plan->links; link < plan->links + plan->link_count; link++) {
        const int64_t total = words[link->pulse][link->is_export] += words_of(exchange, link);
        const int spare = blocks - links[link->pulse][link->is_export]++;
        const int64_t each = total / (spare > blocks / 2 ? spare : (blocks + 1) / 2) + 1;
        least = each > least ? each : least;
    }
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_INT64_T, MPI_MAX, exchange->context->comm);
    return least;
}

/* Waits in later stages, and for the rank itself, may be held up by other waits. They last a little
 * longer, so that the peer who is named is the cause. */
static uint64_t deadline_of(const halo_exchange *exchange, const halo_link *link,
                            halo_direction direction)
{
    const halo_context *context = exchange->context;
    const int place = link->peer == context->rank
                          ? exchange->plan->pulses
                          : halo_link_stage(exchange->plan, link, direction);
    return context->deadline_ns + context->deadline_ns / 16 * (uint64_t)place;
}

void halo_schedules_divide(halo_exchange *exchange)
{
    const halo_plan *plan = exchange->plan;
    const int64_t words = part_words(exchange);
    for (int i = 0; i < plan->link_count; i++) {
        const halo_link *link = &plan->links[i];
        const int64_t parts = (words_of(exchange, link) - 1) / words + 1;
        for (int direction = 0; direction < exchange->direction_count; direction++) {
            exchange->schedules[direction].wires[i].end = (halo_end){
                .indices = link->is_range ? NULL : plan->indices + link->first,
                .count = &plan->counts[i],
                .shift = link->is_export && direction == FILL ? &plan->shifts[3 * i] : NULL,
                .deadline_ns = deadline_of(exchange, link, (halo_direction)direction),
                .first = link->first,
                .capacity = link->capacity,
                .parts = parts > 1 ? (int)(parts < link->capacity ? parts : link->capacity) : 1,
                .peer = link->peer,
                .pulse = link->pulse,
            };
        }
    }
}

/* The tables lie in one allocation. They are written to a copy on the host, at the same offsets. */
typedef struct {
    size_t port, ends, places, tasks, arrivals, ready, epochs, blocks_done, drawn, bytes;
} offsets;

static size_t take(size_t *used, int count, size_t bytes)
{
    const size_t at = *used;
    *used += halo_round_up((size_t)count * bytes);
    return at;
}

static offsets lay_out(int links, int parts, int blocks)
{
    offsets at = {0};
    at.port = take(&at.bytes, 1, sizeof(halo_port));
    at.ends = take(&at.bytes, links, sizeof(halo_end));
    at.places = take(&at.bytes, links, HALO_MOST_FIELDS * sizeof(char *));
    at.tasks = take(&at.bytes, parts + 1, sizeof(halo_task));
    at.arrivals = take(&at.bytes, parts, sizeof(halo_arrival));
    at.ready = take(&at.bytes, parts, sizeof(uint64_t));
    at.epochs = take(&at.bytes, blocks, sizeof(uint32_t));
    at.blocks_done = take(&at.bytes, 1, sizeof(unsigned));
    at.drawn = take(&at.bytes, 1, sizeof(unsigned));
    return at;
}

static bool suits_bulk(const halo_exchange *exchange, const halo_link *link, int parts)
{
    const halo_context *context = exchange->context;
    return link->is_export && link->is_range && link->pulse == 0 && context->maps[link->peer] &&
           !(context->switches & HALO_SWITCH_NO_BULK) &&
           (context->switches & HALO_SWITCH_BULK ||
            halo_link_bytes(exchange, link) / (size_t)parts >= context->space->bulk_bytes);
}

static uint64_t fraction(int part, int parts)
{
    return ((uint64_t)part << 32) / (uint64_t)parts;
}

/* The host's copy of the tasks and arrivals, as it grows. */
typedef struct {
    halo_task *tasks;
    halo_arrival *arrivals;
    uint64_t *ready; /* in the space's memory: a flag for each arrival */
    int task_count, arrival_count, earlier;
    bool settles;
} task_table;

static void add_link_tasks(task_table *table, const halo_end *end, task_kind kind, bool bulk,
                           bool is_last_stage)
{
    for (int part = 0; part < end->parts; part++) {
        halo_task task = {
            *end, kind,           part, fraction(part, end->parts), fraction(part + 1, end->parts),
            bulk, table->earlier, NULL};
        if (kind == TASK_UNPACK && !end->packed) {
            table->arrivals[table->arrival_count++] = (halo_arrival){*end, &end->signals[part]};
            table->settles = true;
            continue;
        }
        if (kind == TASK_UNPACK && !is_last_stage) {
            task.ready = &table->ready[table->arrival_count];
            table->arrivals[table->arrival_count++] = (halo_arrival){*end, task.ready};
        }
        table->tasks[table->task_count++] = task;
    }
}

static void add_tasks(halo_exchange *exchange, halo_direction direction, task_table table)
{
    const halo_plan *plan = exchange->plan;
    halo_host_schedule *host = &exchange->schedules[direction];
    for (int step = 0; step < 2 * plan->pulses; step++) {
        const bool sends = step % 2 == 0;
        host->first_task[step] = table.task_count;
        table.earlier = sends ? table.arrival_count : table.earlier;
        for (int i = 0; i < plan->link_count; i++) {
            const halo_link *link = &plan->links[i];
            const halo_end *end = &host->wires[i].end;
            if (halo_link_sends(link, direction) == sends &&
                halo_link_stage(plan, link, direction) == step / 2) {
                const bool bulk = sends && suits_bulk(exchange, link, end->parts);
                host->device.bulk |= bulk;
                add_link_tasks(&table, end, sends ? TASK_SEND : TASK_UNPACK, bulk,
                               step / 2 == plan->pulses - 1);
            }
        }
    }
    if (table.settles) {
        table.tasks[table.task_count++] =
            (halo_task){.kind = TASK_SETTLE, .earlier = table.arrival_count};
    }
    host->first_task[2 * plan->pulses] = table.task_count;
}

/* A small block finds room sooner beside the caller's kernels, and takes less from them as it
 * waits.
 */
static int block_threads(const halo_exchange *exchange, const halo_host_schedule *host)
{
    enum { FEWEST_THREADS = 128, WORDS_PER_THREAD = 12 };
    int threads = host->device.bulk ? BLOCK_THREADS : FEWEST_THREADS;
    for (int i = 0; i < exchange->plan->link_count; i++) {
        const int64_t words =
            words_of(exchange, &exchange->plan->links[i]) / host->wires[i].end.parts;
        while (threads < BLOCK_THREADS && words > (int64_t)threads * WORDS_PER_THREAD) {
            threads *= 2;
        }
    }
    return threads;
}

static void describe_for_device(halo_exchange *exchange, halo_direction direction, offsets at,
                                int blocks)
{
    const halo_plan *plan = exchange->plan;
    halo_host_schedule *host = &exchange->schedules[direction];
    halo_device_schedule *schedule = &host->device;
    const halo_end *exports = (halo_end *)(host->tables + at.ends);
    const halo_end *imports = exports + plan->export_count;
    const int import_count = plan->link_count - plan->export_count;
    const bool sums = direction == REDUCE;
    schedule->port = (halo_port){
        .senders = sums ? imports : exports,
        .receivers = sums ? exports : imports,
        .sender_count = sums ? import_count : plan->export_count,
        .receiver_count = sums ? plan->export_count : import_count,
        .epochs = (uint32_t *)(host->tables + at.epochs),
        .block_count = blocks,
        .blocks_done = (unsigned *)(host->tables + at.blocks_done),
        .sums = sums,
        .faults = exchange->context->faults,
        .stopped =
            exchange->ops ? &exchange->context->faults->silent_peer : exchange->context->stopped,
        .drive_mpi = halo_context_drive_mpi,
        .context = exchange->context,
    };
    schedule->tasks = (halo_task *)(host->tables + at.tasks);
    schedule->drawn = (unsigned *)(host->tables + at.drawn);
    schedule->arrivals = (halo_arrival *)(host->tables + at.arrivals);
    schedule->threads = block_threads(exchange, host);
    schedule->column_count = exchange->field_count;
    schedule->entries = plan->entries;
    schedule->first_ghost = plan->ghost_pulses && !sums ? plan->first_ghost : plan->entries;
    schedule->ghost_pulses = plan->ghost_pulses;
    unsigned before = 0;
    for (int field = 0; field < exchange->field_count; field++) {
        schedule->columns[field] = exchange->fields[field]->column;
        schedule->port.bytes_before[field] = before;
        before += schedule->columns[field].entry_bytes;
    }
    host->port = (halo_port *)(host->tables + at.port);
}

halo_status halo_schedule_build(halo_exchange *exchange, halo_direction direction)
{
    const halo_space *space = exchange->context->space;
    const int links = exchange->plan->link_count;
    halo_host_schedule *host = &exchange->schedules[direction];
    int parts = 0;
    for (int i = 0; i < links; i++) {
        parts += host->wires[i].end.parts;
    }
    const int blocks = space->blocks(exchange->context->sharers);
    const offsets at = lay_out(links, parts, blocks);
    char *copy = calloc(1, at.bytes);
    host->tables = space->alloc(at.bytes);
    halo_status status = halo_allocated(copy && host->tables);
    for (int i = 0; status == HALO_OK && i < links; i++) {
        halo_wire *wire = &host->wires[i];
        const size_t places = at.places + (size_t)i * sizeof wire->places;
        memcpy(copy + places, wire->places, sizeof wire->places);
        wire->end.places = (char **)(host->tables + places);
        ((halo_end *)(copy + at.ends))[i] = wire->end;
    }
    if (status == HALO_OK) {
        add_tasks(exchange, direction,
                  (task_table){(halo_task *)(copy + at.tasks), (halo_arrival *)(copy + at.arrivals),
                               .ready = (uint64_t *)(host->tables + at.ready)});
        const int tasks = host->first_task[2 * exchange->plan->pulses];
        describe_for_device(exchange, direction, at,
                            tasks < 1        ? 1
                            : tasks < blocks ? tasks
                                             : blocks);
        memcpy(copy + at.port, &host->device.port, sizeof(halo_port));
        status = space->upload(host->tables, copy, at.bytes);
    }
    free(copy);
    return status;
}
