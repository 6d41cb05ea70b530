/* MPI and the channels of mpi-kernel and mpi-stream: see channel.c. Part of protocol.pml.
 * An MPI message has one link. */

mtype = { STARTED, COMPLETE }; /* an MPI request, or 0 for none */
mtype sending[MESSAGES], receiving[MESSAGES];
byte header_in[MESSAGES];

/* Where the stream waits, a sender takes no credit, and a receiver's signal is the header. */
#ifdef MPI_KERNEL
byte outbox_credit[MESSAGES] = 1, arrival[MESSAGES];
#define OUTBOX_IS_FREE(m) (outbox_credit[m] == epoch)
#else
#define OUTBOX_IS_FREE(m) true
#endif
#if defined(MPI_KERNEL) && !defined(POLL_HEADER)
#define ARRIVAL(m) arrival[m]
#else
#define ARRIVAL(m) header_in[m]
#endif

#define HAS_CREDIT(m) IF(VIA_MPI(m), OUTBOX_IS_FREE(m), credit[m] == epoch)
#define HAS_ARRIVED(m, part) (IF(VIA_MPI(m), ARRIVAL(m), signal[(m) * PARTS + (part)]) == epoch)

/* MPI may buffer a message, or wait for the receive. The header lands first, which is the order
 * that can mislead a receiver. */
proctype network(byte m) {
    byte sender = IF(m < LINKS, EXPORTER(m), IMPORTER(m - LINKS)), header, first, second;
    bool buffers;
end: do
    :: atomic {
           sending[m] == STARTED;
           if :: buffers = true :: skip fi
       };
end_match: d_step {
           buffers || receiving[m] == STARTED;
           header = header_out[m]; first = cell[OUTBOX(m, 0)]; second = cell[OUTBOX(m, 1)];
           cell[OUTBOX(m, 0)] = 0; cell[OUTBOX(m, 1)] = 0;
           sending[m] = COMPLETE; buffers = false
       };
end_header: d_step {
           dead != sender && receiving[m] == STARTED;
           header_in[m] = header; header = 0
       };
end_entries: d_step {
           dead != sender;
           write(INBOX(m, 0), first); write(INBOX(m, 1), second);
           receiving[m] = COMPLETE; first = 0; second = 0
       }
    od
}

#define SENDS(stage) (HAS_STEP(2 * (stage)) && VIA_MPI(SENT(stage)))
#define RECEIVES(stage) (HAS_STEP(2 * (stage) + 1) && VIA_MPI(RECEIVED(stage)))
#define POLLS (dead != r && !TIMED_OUT)

#ifdef MPI_STREAM
#define BATCH(stage) ((r * DIRECTIONS + direction) * PULSES + (stage))
bit waiting[RANKS * DIRECTIONS * PULSES], open[RANKS * DIRECTIONS * PULSES];

/* The stream's wait has no deadline. */
inline await_channel(stage) {
    if
    :: SENDS(stage) || RECEIVES(stage) ->
       launch(2 * stage + 1);
       waiting[BATCH(stage)] = 1;
       open[BATCH(stage)];
#ifndef GATE_STAYS_OPEN
       open[BATCH(stage)] = 0
#endif
    :: else
    fi
}
#endif

/* The progress thread's work for one batch. That thread never waits, so a process for each batch
 * allows every order in which it could poll them. */
proctype channel(byte r, direction, stage) {
    byte out = SENT(stage), from = RECEIVED(stage), sent, received, batch_epoch;
    bool sends = SENDS(stage), receives = RECEIVES(stage);
end: do
    :: d_step {
           sends && POLLS && !sending[out] && signal[out * PARTS] == NEXT(sent) &&
               signal[out * PARTS + PARTS - 1] == NEXT(sent);
           sending[out] = STARTED
       }
    :: d_step {
           sends && POLLS && sending[out] == COMPLETE;
           sending[out] = 0; sent = NEXT(sent);
#ifdef MPI_KERNEL
           outbox_credit[out] = NEXT(sent)
#endif
       }
    :: d_step {
           receives && POLLS && !receiving[from] && credit[from] == NEXT(received);
           receiving[from] = STARTED
       }
    :: d_step {
           receives && POLLS && receiving[from] == COMPLETE;
           receiving[from] = 0; received = NEXT(received);
#ifdef MPI_KERNEL
           arrival[from] = header_in[from]
#endif
       }
#ifdef MPI_STREAM
#define IS_COMPLETE ((!sends || sent != batch_epoch) && (!receives || received != batch_epoch))
#ifndef NO_THREAD_DEADLINE
    :: atomic { waiting[BATCH(stage)] && !IS_COMPLETE && POLLS && DEADLINE; TIME_OUT }
#endif
    :: d_step {
           waiting[BATCH(stage)] && (TIMED_OUT || IS_COMPLETE);
           batch_epoch = IF(TIMED_OUT, batch_epoch, NEXT(batch_epoch))
       };
#ifdef GATE_OPENS_EARLY
       open[BATCH(stage)] = 1;
       waiting[BATCH(stage)] = 0
#else
       waiting[BATCH(stage)] = 0;
       open[BATCH(stage)] = 1
#endif
#endif
    od
}

inline open_channels() {
    for (i : 0 .. MESSAGES - 1) { run network(i) };
    for (i : 0 .. RANKS * DIRECTIONS * PULSES - 1) {
        run channel(i / PULSES / DIRECTIONS, i / PULSES % DIRECTIONS, i % PULSES)
    }
}
