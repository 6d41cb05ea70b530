#include "elastic/launch.h"
#include "elastic/launcher.h"

#include <stdlib.h>

static void local_survey(launcher *self)
{
    (void)self;
}

static void local_hold(launcher *self, int count)
{
    (void)self;
    (void)count;
}

static void local_place(launcher *self, int size, const char *folder, command *what)
{
    (void)self;
    (void)folder;
    if (size > 1) {
        launch_use_local_mpiexec(what, size);
    }
}

static void local_close(launcher *self)
{
    memory_free(self);
}

launcher *local_launcher_open(const elastic_options *options)
{
    launcher *self = memory_alloc(1, sizeof *self);
    *self = (launcher){.name = "local",
                       .unit = "rank",
                       .job = "",
                       .ranks_per_node = 1,
                       .held = options->bounds.most,
                       .intact = options->bounds.most,
                       .time_limit = INFINITY,
                       .end = INFINITY,
                       .survey = local_survey,
                       .hold = local_hold,
                       .place = local_place,
                       .close = local_close};
    return self;
}
