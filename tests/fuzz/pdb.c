#include "target.h"

exit_status fuzz_read(const uint8_t *data, size_t size)
{
    return fuzz_read_frames(data, size, "input.pdb");
}
