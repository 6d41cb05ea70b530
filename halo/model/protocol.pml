/* A SPIN model of the protocol in halo_wire.h, as protocol.h and exchange.c run it.
 * tests/test_halo_model.py lists the configurations that are checked. To see a failing run:
 *
 *     spin -DNO_CREDITS -run protocol.pml && spin -DNO_CREDITS -t -p protocol.pml
 *
 * It checks that no store hits a cell that its reader has not finished with, that an exchange which
 * reports no fault has delivered exactly its own data, and that nothing waits for ever.
 *
 * The ranks form a chain, in which pulse p goes from rank p to rank p + 1. A link has two entries.
 * After the first pulse, entry 1 forwards ghost 0 of the pulse before.
 *
 *     RING            two ranks that export to each other in every pulse
 *     PULSES=2        PARTS=2 for each message, BLOCKS=2 for each rank
 *     REDUCES         each exchange is a fill or a reduce, and not always a fill
 *     SPLIT           an exchange may be a begin and an end
 *     IN_PLACE        fills land in the ghosts, and not in inboxes
 *     REORDER         a block may hold back a store until its next release
 *     MPI_KERNEL      or MPI_STREAM: the links go through channel.pml; with MIXED, only pulse 0
 *     DEATH           any rank may stop at any point; deadlines pass only when nothing can move
 *     LATE            any deadline may pass at any time, though the peer is alive
 *
 * The other switches break the protocol on purpose. Left out: counts and empty messages, the
 * threads within a block, the order of loads, NVSHMEM's puts, and the caller's own kernels.
 * Parts that land in place are awaited one by one here, and by one last task in the library. */

#ifndef PULSES
#define PULSES 1
#endif
#ifndef PARTS
#define PARTS 1
#endif
#ifndef BLOCKS
#define BLOCKS 1
#endif

/* Without faults the ranks exchange for ever, and epochs wrap as early as they can. A rank that has
 * timed out runs ahead freely, so a short epoch would meet a stale flag where 32 bits do not. */
#if defined(DEATH) || defined(LATE)
#define WRAP 4
#define GOES_ON (epochs[2 * r + FILL] + epochs[2 * r + REDUCE] < 2)
#else
#define WRAP 2
#define GOES_ON true
#endif
#define NEXT(epoch) (((epoch) + 1) % WRAP)

#if defined(LATE)
#define DEADLINE true
#elif defined(DEATH)
#define DEADLINE timeout
#else
#define DEADLINE false
#endif

#define FILL 0
#define REDUCE 1
#ifdef REDUCES
#define DIRECTIONS 2
#else
#define DIRECTIONS 1
#endif

/* ---- The plan. Rank r has tasks in the steps from FIRST_STEP to before END_STEP. ---- */

/* SPIN cannot pass a conditional expression to an inline, so what takes one is a macro. */
#define IF(condition, a, b) ((condition) -> (a) : (b))
#define MIN(a, b) IF((a) < (b), a, b)
#define MAX(a, b) IF((a) > (b), a, b)
#define STEPS (2 * PULSES)

#ifdef RING
#define RANKS 2
#define WIDTH 2
#define EXPORT(r, pulse) (2 * (pulse) + (r))
#define IMPORT(r, pulse) (2 * (pulse) + 1 - (r))
#define EXPORTER(l) ((l) % 2)
#define IMPORTER(l) (1 - (l) % 2)
#define FIRST_STEP 0
#define END_STEP STEPS
#else
#define RANKS (PULSES + 1)
#define WIDTH 1
#define EXPORT(r, pulse) (pulse)
#define IMPORT(r, pulse) (pulse)
#define EXPORTER(l) (l)
#define IMPORTER(l) ((l) + 1)
#define FIRST_STEP MAX(2 * IF(direction == FILL, r, PULSES - r) - 1, 0)
#define END_STEP MIN(2 * IF(direction == FILL, r, PULSES - r) + 1, STEPS)
#endif

#define LINKS (WIDTH * PULSES)
#define MESSAGES (DIRECTIONS * LINKS)
#define HAS_STEP(step) (FIRST_STEP <= (step) && (step) < END_STEP)
#define SENT(stage) IF(direction == FILL, EXPORT(r, stage), LINKS + IMPORT(r, PULSES - 1 - (stage)))
#define RECEIVED(stage) IF(direction == FILL, IMPORT(r, stage), LINKS + EXPORT(r, PULSES - 1 - (stage)))
#define PULSE(m) ((m) % LINKS / WIDTH)

#if !defined(MPI_KERNEL) && !defined(MPI_STREAM)
#define VIA_MPI(m) false
#elif defined(MIXED)
#define VIA_MPI(m) (PULSE(m) == 0)
#else
#define VIA_MPI(m) true
#endif

#ifdef IN_PLACE
#define PACKED(m) ((m) >= LINKS || VIA_MPI(m))
#else
#define PACKED(m) true
#endif

/* ---- Memory. A reader leaves 0 in a cell that it has finished with. ---- */

#define GHOST(m, k) (2 * ((m) % LINKS) + (k))
#define OWNED(m, k) (2 * LINKS + GHOST(m, k))
#define INBOX(m, k) (4 * LINKS + 2 * (m) + (k))
#define OUTBOX(m, k) (2 * MESSAGES + INBOX(m, k))
#define PLACE(m, k) IF(VIA_MPI(m), OUTBOX(m, k), IF(PACKED(m), INBOX(m, k), GHOST(m, k)))
#define FORWARDS(m, k) (PULSE(m) > 0 && (k) == 1)
#define EXPORTED(m, k) IF(FORWARDS(m, k), GHOST(IMPORT(r, PULSE(m) - 1), 0), OWNED(m, k))

/* What a rank puts into an exchange. No sum of two such values is another. */
#define DATA (10 + WRAP * direction + epoch)

byte cell[4 * LINKS + 4 * MESSAGES];
byte credit[MESSAGES], header_out[MESSAGES], signal[MESSAGES * PARTS], ready[MESSAGES * PARTS];

/* The blocks' copies of an epoch agree between launches, so one stands for all. */
byte epochs[2 * RANKS];
typedef task_range { bit direction; byte first_step, end_step, running };
task_range ranges[RANKS];
chan agreed[RANKS] = [4] of { bit }; /* the directions that a rank ahead has chosen */
byte faults;                         /* a bit for each rank */
byte dead = RANKS;
#define TIMED_OUT (faults >> r & 1)
#define TIME_OUT faults = faults | 1 << r

/* Scratch within one step. The last two name the property in SPIN's report. */
hidden byte i, cell_is_free, data_is_current;

#ifdef DEATH
#define UNLESS_DEAD unless { dead == r }
active proctype killer() { byte r; atomic { select (r : 0 .. RANKS - 1); dead = r } }
#else
#define UNLESS_DEAD
#endif

/* After a timeout, a late message may overwrite what a rank has given up on, so from then on only
 * the results are checked. */
#define write(at, value) \
    cell_is_free = cell[at] == 0 || faults; assert(cell_is_free); cell[at] = value

#if defined(MPI_KERNEL) || defined(MPI_STREAM)
#include "channel.pml"
#else
#define HAS_CREDIT(m) (credit[m] == epoch)
#define HAS_ARRIVED(m, part) (signal[(m) * PARTS + (part)] == epoch)
#endif

/* ---- A block: protocol.h ---- */

#ifdef REORDER
#define store(at, value) if :: write(at, value) :: held == 0 -> held = value; held_at = at fi
#else
#define store(at, value) write(at, value)
#endif

inline drain() {
    if
    :: held -> write(held_at, held); held = 0; held_at = 0
    :: else
    fi
}

inline release(flag) {
#ifndef NO_RELEASE
    drain();
#endif
    flag = epoch
}

/* As halo_await, which takes a flag that is there even if the rank has timed out. */
#define await(condition) \
    if :: condition :: atomic { !(condition) && (TIMED_OUT || DEADLINE) -> TIME_OUT; goto quit } fi

#define STAGE (task / PARTS / 2)
#define PART (task % PARTS)
#define IS_LEFT (task < PARTS * MIN(ranges[r].end_step, END_STEP))
#define IS_SEND (task / PARTS % 2 == 0)
#define IS_READY(m, part) IF(PACKED(m), ready[(m) * PARTS + (part)] == epoch, HAS_ARRIVED(m, part))

#if defined(EARLY_FORWARD)
#define DEPENDS(k) (direction == REDUCE)
#elif defined(EARLY_REDUCE)
#define DEPENDS(k) (direction == FILL && FORWARDS(m, k))
#else
#define DEPENDS(k) (direction == REDUCE || FORWARDS(m, k))
#endif

/* There are at most two stages and two parts. A ready flag or a signal stays until this rank's next
 * credit, so waiting for one can share a step with what follows. */
inline pack(k) {
    atomic {
        if
        :: DEPENDS(k) && STAGE == 1 && HAS_STEP(1) ->
           await(IS_READY(RECEIVED(0), 0) && IS_READY(RECEIVED(0), PARTS - 1))
        :: else
        fi;
        if
        :: direction == FILL -> store(PLACE(m, k), IF(FORWARDS(m, k), cell[EXPORTED(m, k)], DATA))
        :: else -> store(PLACE(m, k), cell[GHOST(m, k)]); cell[GHOST(m, k)] = 0
        fi
    }
}

inline unpack(k) {
    await(HAS_ARRIVED(m, PART));
    if
    :: direction == FILL && PACKED(m) -> store(GHOST(m, k), cell[INBOX(m, k)])
    :: direction == REDUCE -> cell[EXPORTED(m, k)] = cell[EXPORTED(m, k)] + cell[INBOX(m, k)]
    :: else
    fi;
    cell[INBOX(m, k)] = 0
}

inline send() {
    atomic {
        IS_LEFT && IS_SEND -> m = SENT(STAGE);
#ifndef NO_CREDITS
        await(HAS_CREDIT(m))
#endif
    };
    pack(PART);
#if PARTS == 1
    pack(1);
#endif
    atomic {
        header_out[m] = IF(VIA_MPI(m) && PART == 0, epoch, header_out[m]);
        release(signal[m * PARTS + PART]);
        task = task + BLOCKS
    }
}

inline end_receive() {
    if
    :: PACKED(m) && STAGE < PULSES - 1 -> release(ready[m * PARTS + PART])
    :: else
    fi;
    task = task + BLOCKS
}

inline receive() {
#if PARTS == 1
    atomic { IS_LEFT && !IS_SEND -> m = RECEIVED(STAGE); unpack(0) };
    atomic { unpack(1); end_receive() }
#else
    atomic { IS_LEFT && !IS_SEND -> m = RECEIVED(STAGE); unpack(PART); end_receive() }
#endif
}

/* A loop may not end a d_step, so a skip follows it, here and below. */
inline post_credits() {
    for (i : 0 .. PULSES - 1) {
        if
        :: me == 0 && ranges[r].first_step == 0 && HAS_STEP(2 * i + 1) -> credit[RECEIVED(i)] = epoch
        :: else
        fi
    }
}

proctype block(byte r, me) {
    byte direction, epoch, task, m, held, held_at;
end: do
    :: atomic {
           ranges[r].running >> me & 1;
           direction = ranges[r].direction;
           epoch = epochs[2 * r + direction];
           task = PARTS * MAX(ranges[r].first_step, FIRST_STEP) + me;
           d_step { post_credits(); skip };
           if
           :: !IS_LEFT -> goto quit
#ifndef SENDS_AFTER_FAULT
           :: IS_LEFT && TIMED_OUT -> goto quit
#endif
           :: else
           fi
       };
       do
       :: send()
       :: receive()
       :: atomic { !IS_LEFT -> goto quit }
       od UNLESS_DEAD;
quit:  atomic {
           drain();
           ranges[r].running = ranges[r].running & ~(1 << me);
           direction = 0; epoch = 0; task = 0; m = 0
       }
    od
}

/* ---- A rank's stream: exchange.c, and the caller's work between exchanges ---- */

inline launch(until) {
    d_step {
        ranges[r].first_step = ranges[r].end_step;
        ranges[r].end_step = until;
        ranges[r].running = (1 << BLOCKS) - 1
    };
    ranges[r].running == 0
}

inline choose_direction() {
    if
    :: agreed[r] ? direction
    :: empty(agreed[r]) ->
       if :: direction = FILL :: direction = REDUCE fi;
       d_step {
           for (i : 1 .. RANKS - 1) { agreed[(r + i) % RANKS] ! direction };
           skip
       }
    fi
}

inline prepare() {
    epoch = NEXT(epochs[2 * r + direction]);
    epochs[2 * r + direction] = epoch;
    ranges[r].direction = direction;
    for (i : 0 .. 2 * LINKS - 1) {
        if
        :: direction == REDUCE && IMPORTER(i / 2) == r -> write(i, DATA)
        :: else
        fi
    };
    skip
}

/* An owned entry gets two shares if its ghost is forwarded. */
#define SHARES(l, k) IF(FORWARDS(l, k), 0, IF(PULSE(l) < PULSES - 1 && (k) == 0, 2, 1))

#define consume(at, expected) \
    data_is_current = cell[at] == (expected) || TIMED_OUT; assert(data_is_current); cell[at] = 0

inline use_result() {
    for (i : 0 .. 2 * LINKS - 1) {
        if
        :: IMPORTER(i / 2) == r -> consume(i, IF(direction == FILL, DATA, 0))
        :: EXPORTER(i / 2) == r && direction == REDUCE ->
           consume(OWNED(i / 2, i % 2), DATA * SHARES(i / 2, i % 2))
        :: else
        fi
    };
    ranges[r].first_step = 0; ranges[r].end_step = 0; ranges[r].direction = 0; direction = 0; epoch = 0
}

/* It gives way to the others wherever it waits. */
proctype stream(byte r) {
    byte direction, epoch;
    do
    :: atomic {
           GOES_ON;
#ifdef REDUCES
           choose_direction();
#endif
           d_step { prepare() };
#if defined(MPI_STREAM)
           await_channel(0);
#if PULSES > 1
           await_channel(1);
#endif
#elif defined(SPLIT)
           if :: launch(1) :: skip fi;
#endif
           launch(STEPS);
           d_step { use_result() }
       }
    :: else -> break
    od UNLESS_DEAD
}

init {
    atomic {
        for (i : 0 .. RANKS - 1) { run stream(i) };
        for (i : 0 .. RANKS * BLOCKS - 1) { run block(i / BLOCKS, i % BLOCKS) };
#if defined(MPI_KERNEL) || defined(MPI_STREAM)
        open_channels()
#endif
    }
}
