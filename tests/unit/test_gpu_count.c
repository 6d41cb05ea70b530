/* How many GPUs a run takes, on nodes that are only described. */
#include "check.h"
#include "parallel/gpu_count.h"

static gpu_supply node_of(int count, gpu_link link)
{
    gpu_supply supply = {count, .cpus = 64};
    for (int i = 0; i < count; i++) {
        supply.links[i] = link;
    }
    return supply;
}

static gpu_choice for_long_run(gpu_supply supply, int atoms)
{
    return gpu_count_choose(&supply, &(gpu_demand){atoms, .steps = INFINITY});
}

static void slower_links_need_more_atoms(void **state)
{
    (void)state;
    assert_int_equal(for_long_run(node_of(8, LINK_NVLINK), 24000).count, 1);
    assert_int_equal(for_long_run(node_of(8, LINK_NVLINK), 1200000).count, 8);
    assert_int_equal(for_long_run(node_of(8, LINK_PCIE), 20000000).count, 8);
    int most = 64;
    for (gpu_link link = LINK_NVLINK; link > LINK_UNLIKE; link--) {
        const int count = for_long_run(node_of(64, link), 1000000).count;
        assert_true(count < most);
        most = count;
    }
    assert_string_equal(for_long_run(node_of(8, LINK_NVLINK), 190000).reason,
                        "2 of 8 GPUs, as each needs about 70000 atoms to pay with NVLink");
}

static void more_atoms_never_get_fewer_gpus(void **state)
{
    (void)state;
    gpu_supply bridged = node_of(8, LINK_PCIE);
    bridged.links[1] = LINK_NVLINK;
    int count = 1;
    for (int atoms = 1000; atoms < 100000000; atoms += atoms / 8) {
        const int now = for_long_run(bridged, atoms).count;
        assert_true(now >= count);
        count = now;
    }
    assert_int_equal(count, 8);
    assert_int_equal(for_long_run(bridged, 190000).count, 2);
}

static void another_model_and_the_cores_are_limits(void **state)
{
    (void)state;
    gpu_supply supply = node_of(4, LINK_NVLINK);
    supply.links[3] = LINK_UNLIKE;
    assert_string_equal(for_long_run(supply, 5000000).reason,
                        "3 of 4 GPUs, as the next is of another model");
    supply.cpus = 2;
    assert_string_equal(for_long_run(supply, 5000000).reason, "2 of 4 GPUs, as each needs a core");
}

static void a_run_of_seconds_stays_on_one(void **state)
{
    (void)state;
    const gpu_supply supply = node_of(4, LINK_NVLINK);
    assert_int_equal(gpu_count_choose(&supply, &(gpu_demand){1000000, 1000, 0}).count, 1);
    assert_int_equal(gpu_count_choose(&supply, &(gpu_demand){1000000, 1e6, 3}).count, 1);
    assert_int_equal(gpu_count_choose(&supply, &(gpu_demand){1000000, 1e6, 60}).count, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slower_links_need_more_atoms),
        cmocka_unit_test(more_atoms_never_get_fewer_gpus),
        cmocka_unit_test(another_model_and_the_cores_are_limits),
        cmocka_unit_test(a_run_of_seconds_stays_on_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
