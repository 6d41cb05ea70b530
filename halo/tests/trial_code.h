#ifndef HALO_TRIAL_CODE_H
#define HALO_TRIAL_CODE_H

#include "trials.h"

#include <halo_device.h>

#ifdef __CUDACC__
#define trial_add(total, value) atomicAdd(total, value)
#else
#define trial_add(total, value) (*(total) += (value))
#endif

HALO_INLINE uint32_t mixed(uint32_t x)
{
    x = (x ^ x >> 16) * 0x7feb352dU;
    return (x ^ x >> 15) * 0x846ca68bU;
}

HALO_INLINE sample sample_of(unsigned round, int origin, int field, uint32_t times)
{
    const uint32_t noise = mixed(mixed(round) + (uint32_t)(origin * TRIAL_FIELDS + field));
    const sample s = {{times * round, times * (uint32_t)origin, times * noise, times * ~noise}};
    return s;
}

HALO_INLINE bool samples_differ(sample a, sample b)
{
    return a.part[0] != b.part[0] || a.part[1] != b.part[1] || a.part[2] != b.part[2] ||
           a.part[3] != b.part[3];
}

/* Now and then a rank dawdles before it reads its ghosts, while its peers go on. */
HALO_INLINE void dawdle(int rank, unsigned round)
{
    const uint32_t luck = mixed(mixed(round) + (uint32_t)rank) >> 8;
    const uint64_t until = halo_nanoseconds() + (luck % 32 == 0 ? luck / 32 % 30000 : 0);
    while (halo_nanoseconds() < until) {
        halo_pause();
    }
}

HALO_INLINE void check_and_write(const trial_job *job, int block, int first, int stride)
{
    trial_tally *tally = &job->tallies[block];
    const unsigned round = tally->round;
    const bool checks = job->jobs & (TRIAL_CHECK_FILL | TRIAL_CHECK_REDUCE);
    unsigned long long checked = 0;
    dawdle(job->rank, round);
    for (int field = 0; field < job->field_count; field++) {
        for (int i = first; i < job->entries; i += stride) {
            sample *entry = &job->fields[field][i];
            const int times = job->jobs & TRIAL_CHECK_FILL ? 1
                              : i < job->owned             ? job->copies[i]
                                                           : 0;
            if (checks &&
                samples_differ(*entry, sample_of(round, job->origins[i], field, (uint32_t)times))) {
                trial_add(&tally->wrong, 1ULL);
            }
            if (job->jobs & TRIAL_WRITE && i < job->owned) {
                *entry = sample_of(round + 1, job->origins[i], field, 1);
            }
            checked += checks;
        }
    }
    trial_add(&tally->checked, checked);
    if (halo_block_all(true) && halo_block_thread() == 0 && job->jobs & TRIAL_WRITE) {
        tally->round = round + 1;
    }
}

/* Entry k of a link, at the exporting end or the importing one. */
HALO_INLINE sample *listed(const trial_job *job, int field, int link, int k, bool exported)
{
    const int ghost = job->zone_start[1 + link] + k;
    return &job->fields[field][exported ? job->indices[ghost - job->owned] : ghost];
}

HALO_INLINE halo_turn send_entries(const trial_job *job, int first, int stride)
{
    const halo_turn turn = halo_device_begin(job->port);
    const sample zero = {{0, 0, 0, 0}};
    for (int i = 0; turn.ok && i < (ZONES - 1) * job->field_count; i++) {
        const int link = i / job->field_count;
        const int field = i % job->field_count;
        sample *out = (sample *)halo_device_outbox(turn, link, field);
        for (int k = first; k < job->zone_start[2 + link] - job->zone_start[1 + link];
             k += stride) {
            sample *entry = listed(job, field, link, k, !job->reduces);
            out[k] = *entry;
            if (job->reduces) {
                *entry = zero;
            }
        }
    }
    halo_device_send(turn);
    return turn;
}

HALO_INLINE void receive_entries(const trial_job *job, halo_turn turn, int first, int stride)
{
    for (int link = 0; link < ZONES - 1; link++) {
        const int count = halo_device_wait(turn, link);
        for (int field = 0; field < job->field_count; field++) {
            const sample *in = (const sample *)halo_device_inbox(turn, link, field, count);
            for (int k = first; k < count; k += stride) {
                sample *entry = listed(job, field, link, k, job->reduces);
                const sample arrived = in[k];
                for (int part = 0; job->reduces && part < 4; part++) {
                    trial_add(&entry->part[part], arrived.part[part]);
                }
                if (!job->reduces) {
                    *entry = arrived;
                }
            }
        }
    }
}

HALO_INLINE void trial_run(const trial_job *job, int block, int blocks)
{
    const int first = block * halo_block_threads() + halo_block_thread();
    const int stride = blocks * halo_block_threads();
    if (job->jobs < TRIAL_SEND) {
        check_and_write(job, block, first, stride);
        return;
    }
    const halo_turn turn =
        job->jobs & TRIAL_SEND ? send_entries(job, first, stride) : halo_device_turn(job->port);
    if (job->jobs & TRIAL_WAIT) {
        receive_entries(job, turn, first, stride);
    }
}

#endif
