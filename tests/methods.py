"""Settings of free energy, expanded ensembles, pulling and AWH, for the groups of a small mixture.

Within a method no two settings of a type are equal, so none can stand in for another.
"""

FREE_ENERGY = {
    "free_energy": "yes",
    "init_lambda_state": 1,
    "fep_lambdas": "0 0.11 0.21 1",
    "mass_lambdas": "0 0.12 0.22 1",
    "coul_lambdas": "0 0.13 0.23 1",
    "vdw_lambdas": "0 0.14 0.24 1",
    "restraint_lambdas": "0 0.16 0.26 1",
    "calc_lambda_neighbors": 3,
    "nstdhdl": 20,
    "dhdl_print_energy": "potential",
    "separate_dhdl_file": "no",
    "dh_hist_size": 50,
    "dh_hist_spacing": 0.25,
    "nstenergy": 40,
    "sc_alpha": 0.45,
    "sc_power": 2,
    "sc_sigma": 0.28,
    "sc_coul": "yes",
}
SLOW_GROWTH = {
    "free_energy": "yes",
    "init_lambda": 0.125,
    "delta_lambda": 0.001,
    "dhdl_derivatives": "no",
    "sc_function": "gapsys",
    "sc_gapsys_scale_linpoint_lj": 0.7,
    "sc_gapsys_scale_linpoint_q": 0.4,
    "sc_gapsys_sigma_lj": 0.2,
}

HEAT = {"tcoupl": "v-rescale", "tc_grps": "System", "ref_t": 300, "tau_t": 0.1, "nsttcouple": 1}
MOVES = {
    **HEAT,
    "integrator": "md-vv",
    "nstexpanded": 10,
    "lmc_stats": "wang-landau",
    "lmc_move": "gibbs",
    "lmc_seed": 77,
    "lmc_repeats": 2,
    "lmc_gibbsdelta": 3,
    "mc_temperature": 310,
    "nst_transition_matrix": 2000,
    "symmetrized_transition_matrix": "yes",
    "mininum_var_min": 90,
    "weight_c_range": 5,
    "wl_scale": 0.6,
    "wl_ratio": 0.7,
    "init_wl_delta": 1.5,
    "init_lambda_weights": "0 1.5 -2.5 3.5",
}
EXPANDED = {
    **FREE_ENERGY,
    **MOVES,
    "free_energy": "expanded",
    "init_lambda_state": 0,
    "lmc_forced_nstart": 4,
}
TEMPERING = {
    **MOVES,
    "simulated_tempering": "yes",
    "simulated_tempering_scaling": "linear",
    "sim_temp_low": 290,
    "sim_temp_high": 350,
    "init_lambda_state": 2,
    "temperature_lambdas": "0 0.3 0.6 1",
    "wl_oneovert": "yes",
}


def numbered(prefix, *members):
    return {
        f"{prefix}{number}_{key}": value
        for number, member in enumerate(members, 1)
        for key, value in member.items()
    }


def pull(*coordinates):
    groups = [
        {"name": "ONE", "weights": "1 2 0.5 3"},
        {"name": "TWO", "pbcatom": 6},
        {"name": "AMM"},
        {"name": "ION"},
        {"name": "NIL"},
        {"name": "System", "pbcatom": 11},
    ]
    return {
        "pull": "yes",
        "pull_ngroups": len(groups),
        "pull_ncoords": len(coordinates),
        **numbered("pull_group", *groups),
        **numbered("pull_coord", *coordinates),
    }


EXPRESSION = "x1 + 2*sin(x6)"
PULL = {
    **pull(
        # grompp finds a cylinder empty if another geometry comes before it.
        {"geometry": "cylinder", "groups": "6 4", "vec": "0 0 1"},
        {"groups": "1 3", "dim": "Y N Y", "init": 0.1, "rate": 0.02, "k": 300, "kB": 400},
        {
            "type": "constraint",
            "geometry": "direction",
            "groups": "2 4",
            "vec": "1 2 3",
            "start": "yes",
        },
        {"type": "constant-force", "geometry": "direction-periodic", "groups": "0 5"}
        | {"vec": "0 1 0", "origin": "0.4 0.5 0.6", "dim": "N Y N"},
        {"type": "flat-bottom", "geometry": "direction-relative", "groups": "1 3 4 5"},
        {"type": "flat-bottom-high", "geometry": "angle", "groups": "1 3 3 4", "init": 80},
        {"geometry": "dihedral", "groups": "1 3 3 4 4 5", "init": -60},
        {"geometry": "angle-axis", "groups": "3 5", "vec": "1 1 0", "init": 30},
        {"geometry": "transformation", "expression": EXPRESSION, "k": 7},
    ),
    "pull_cylinder_r": 1.25,
    "pull_constr_tol": 2e-5,
    "pull_nstxout": 15,
    "pull_nstfout": 25,
    "pull_print_com": "yes",
    "pull_print_components": "yes",
    "pull_fout_average": "yes",
}

BY_AWH = {"type": "external-potential", "potential_provider": "awh"}
AWH = {
    **HEAT,
    **FREE_ENERGY,
    "calc_lambda_neighbors": -1,
    "mass_lambdas": "0 0 0 0",
    **pull(
        {**BY_AWH, "geometry": "dihedral", "groups": "1 3 3 4 4 5"},
        {**BY_AWH, "groups": "4 5"},
    ),
    "pull_print_ref_value": "yes",
    "pull_print_components": "yes",
    "pull_pbc_ref_prev_step_com": "yes",
    "awh": "yes",
    "awh_potential": "umbrella",
    "awh_seed": 1234,
    "awh_nstout": 400,
    "awh_nstsample": 15,
    "awh_nsamples_update": 7,
    "awh_share_multisim": "yes",
    "awh_nbias": 2,
    **numbered(
        "awh",
        {"ndim": 1, "error_init": 6, "target": "cutoff", "target_cutoff": 35, "share_group": 3}
        | {"equilibrate_histogram": "yes"},
        {"ndim": 2, "growth": "linear", "target": "local-boltzmann", "target_beta_scaling": 0.4}
        | {"user_data": "yes", "equilibrate_histogram": "no"},
    ),
    **numbered(
        "awh1_dim",
        {"start": 170, "end": -20, "force_constant": 900, "diffusion": 0.02, "cover_diameter": 25},
    ),
    **numbered(
        "awh2_dim",
        {"coord_index": 2, "start": 0.2, "end": 1.4, "force_constant": 5000, "diffusion": 0.003},
        {"coord_provider": "fep-lambda", "start": 0, "end": 3, "diffusion": 0.004},
    ),
}
