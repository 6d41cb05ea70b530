#include "formats/frames.h"
#include "target.h"

static void check_frame(const frame *fr)
{
    REQUIRE(fr->atom_count >= 0 && isfinite(fr->time));
    fuzz_require_finite((vec3[]){fr->box.a, fr->box.b, fr->box.c}, 3);
    fuzz_require_finite(fr->x, fr->atom_count);
    fuzz_require_finite(fr->v, fr->atom_count);
    fuzz_require_finite(fr->f, fr->atom_count);
}

exit_status fuzz_read_frames(const uint8_t *data, size_t size, const char *name)
{
    error err = {0};
    frame_reader *frames = frames_open_bytes(data, size, name, &err);
    frames_status status = FRAMES_FAILED;
    stored_frame stored;
    int atom_count = -1;
    while (frames && (status = frames_next(frames, &stored, &err)) == FRAMES_READ) {
        REQUIRE(atom_count < 0 || atom_count == stored.frame.atom_count);
        atom_count = stored.frame.atom_count;
        check_frame(&stored.frame);
    }
    REQUIRE(status == FRAMES_FAILED || atom_count >= 0);
    REQUIRE(!frames || frames_next(frames, &stored, &err) == status);
    frames_close(frames);
    return fuzz_verdict(status == FRAMES_END, &err);
}
