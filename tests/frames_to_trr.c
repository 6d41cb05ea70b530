/* Copies a file of frames into a .trr, so that a test can see every number that was read. */
#include "formats/frames.h"

int main(int argc, char **argv)
{
    FILE *out = argc == 3 ? fopen(argv[2], "wbe") : NULL;
    if (!out) {
        fprintf(stderr, "usage: %s FRAMES OUT.trr\n", argv[0]);
        return STATUS_BAD_INPUT;
    }
    error err = {0};
    frame_reader *frames = frames_open(argv[1], &err);
    stored_frame stored;
    while (frames && frames_next(frames, &stored, &err) == FRAMES_READ) {
        trr_write(out, &stored.frame);
    }
    frames_close(frames);
    fputs(err.text, stderr);
    return fclose(out) == 0 ? (int)err.code : STATUS_FAILED;
}
