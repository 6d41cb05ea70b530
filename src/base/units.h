/* Constants in GROMACS's units: nm, ps, u, e, K and kJ/mol (CODATA 2018). */
#ifndef SUNDOG_BASE_UNITS_H
#define SUNDOG_BASE_UNITS_H

#define PI 3.14159265358979323846
#define RADIANS_PER_DEGREE (PI / 180)
#define ANGSTROMS_PER_NM 10
#define BOLTZMANN 0.00831446261815324     /* kJ/mol/K */
#define COULOMB_CONSTANT 138.935457644382 /* kJ/mol nm/e^2 */
#define BAR_PER_UNIT 16.6053906717385     /* bar in 1 kJ/mol/nm^3 */
#define KJ_MOL_PER_EV 96.4853321233100
#define KG_M3_PER_UNIT 1.66053906660 /* kg/m^3 in 1 u/nm^3 */

#endif
