/* Hopper's bulk copies. They go through shared memory, so each warp has a slice of the block's. */
#ifndef HALO_BULK_CUH
#define HALO_BULK_CUH

enum {
    BULK_SLICE_BYTES = 4096,
    BLOCK_WARPS = BLOCK_THREADS / 32,
    BULK_SHARED_BYTES = BLOCK_WARPS * BULK_SLICE_BYTES,
};

#if __CUDA_ARCH__ >= 900

/* For one thread. `slice` and `barrier` are addresses in shared memory. */
HALO_INLINE void bulk_copy_slice(char *to, const char *from, unsigned bytes, unsigned slice,
                                 unsigned barrier, unsigned phase)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%2], [%3], %1, [%0];" ::"r"(barrier),
                 "r"(bytes), "r"(slice), "l"(from)
                 : "memory");
    for (unsigned loaded = 0; !loaded;) {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(loaded)
                     : "r"(barrier), "r"(phase)
                     : "memory");
    }
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(to),
                 "r"(slice), "r"(bytes)
                 : "memory");
}

/* False, with nothing done, if it cannot. The copy is complete once the block has met. */
HALO_INLINE bool block_copy_bulk(char *to, const char *from, size_t bytes)
{
    extern __shared__ __align__(128) char slices[];
    __shared__ uint64_t barriers[BLOCK_WARPS];
    if (((size_t)to | (size_t)from | bytes) % 16 != 0) {
        return false;
    }
    if (threadIdx.x % 32 != 0) {
        return true;
    }
    const unsigned warp = threadIdx.x / 32;
    const unsigned slice = (unsigned)__cvta_generic_to_shared(slices + warp * BULK_SLICE_BYTES);
    const unsigned barrier = (unsigned)__cvta_generic_to_shared(&barriers[warp]);
    /* The fences order the copy engine's accesses with ordinary ones, such as the flags'. */
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier)
                 : "memory");
    unsigned phase = 0;
    for (size_t at = warp * BULK_SLICE_BYTES; at < bytes; at += BULK_SHARED_BYTES, phase ^= 1) {
        const unsigned piece = (unsigned)min(bytes - at, (size_t)BULK_SLICE_BYTES);
        bulk_copy_slice(to + at, from + at, piece, slice, barrier, phase);
    }
    asm volatile("cp.async.bulk.wait_group 0; fence.proxy.async;"
                 "mbarrier.inval.shared::cta.b64 [%0];" ::"r"(barrier)
                 : "memory");
    return true;
}

#else

HALO_INLINE bool block_copy_bulk(char *, const char *, size_t)
{
    return false;
}

#endif
#endif
