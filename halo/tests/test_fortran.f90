! Uses the module as a Fortran program would. Usage: mpiexec -n RANKS test_fortran RANKS
program test_fortran
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mpi_f08
    use halo
    implicit none

    type(c_ptr) :: context
    integer :: rank, ranks, next, previous, expected_ranks
    character(16) :: word

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call get_command_argument(1, word)
    read (word, *) expected_ranks
    call expect(ranks == expected_ranks, "the number of ranks")
    next = modulo(rank + 1, ranks)
    previous = modulo(rank - 1, ranks)

    call create_context()
    call test_error_text()
    call test_grid_fill()
    call test_list_reduce()
    call test_migrate()
    call test_allreduce()
    call halo_context_destroy(context)
    call MPI_Finalize()
    if (rank == 0) print "(a)", "PASSED"

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        write (error_unit, "(a, i0, 2a)") "wrong on rank ", rank, ": ", what
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

    subroutine check(status)
        integer(c_int), intent(in) :: status
        call expect(status == HALO_OK, halo_error_text())
    end subroutine

    subroutine create_context()
        type(halo_options) :: options
        character(32) :: padded = "direct"
        call check(halo_options_parse(padded, options))
        call expect(options%transport == HALO_TRANSPORT_DIRECT, "the parsed transport")
        call expect(halo_transport_name(options%transport)//"." == "direct.", "its word")
        call expect(len(halo_transport_name(-1)) == 0, "the word of no transport")
        call expect(halo_transport_traits(options%transport) == HALO_TRAIT_BUILT, "its traits")
        call check(halo_context_create(MPI_COMM_WORLD%mpi_val, options, context))
        call expect(halo_context_transport(context)//"." == "direct.", "the transport's name")
        call expect(len(halo_context_reason(context)) > 0, "the reason")
    end subroutine

    subroutine test_error_text()
        type(halo_options) :: options
        call expect(halo_options_parse("pigeon", options) == HALO_ERROR_ARGUMENT, "the status")
        call expect(index(halo_error_text(), "pigeon") > 0, "the error text")
        call expect(index(halo_error_text(), c_null_char) == 0, "the end of the error text")
    end subroutine

    ! Rank r has r + 1 planes of z, and each cell holds its index in the whole grid.
    subroutine test_grid_fill()
        integer, parameter :: nx = 4, ny = 3
        type(c_ptr) :: plan, field, exchange
        integer(c_int), pointer :: a(:, :, :)
        integer(c_int) :: wanted(0:nx + 1, 0:ny + 1, 0:rank + 2)
        integer :: x, y, z
        do concurrent(x=0:nx + 1, y=0:ny + 1, z=0:rank + 2)
            wanted(x, y, z) = 1 + modulo(x - 1, nx) + nx*modulo(y - 1, ny) + &
                              nx*ny*modulo(rank*(rank + 1)/2 + z - 1, ranks*(ranks + 1)/2)
        end do
        call check(halo_plan_create_grid(context, halo_grid(ranks=[ranks, 1, 1], &
                                         size=[rank + 1, ny, nx], width=1, periodic=1, &
                                         route=HALO_ROUTE_PULSES), plan))
        call expect(halo_plan_route(plan) == HALO_ROUTE_PULSES, "the route")
        call check(halo_field_create(context, halo_array(size(wanted), c_sizeof(0_c_int)), field))
        call check(halo_exchange_create(plan, 1, [field], HALO_OPERATION_FILL, exchange))

        call c_f_pointer(halo_field_data(field), a, shape(wanted))
        a(2:nx + 1, 2:ny + 1, 2:rank + 2) = wanted(1:nx, 1:ny, 1:rank + 1)
        call check(halo_fill_begin(exchange, c_null_ptr))
        call check(halo_fill_end(exchange, c_null_ptr))
        call expect(all(a == wanted), "the grid's ghosts")
        call destroy(plan, field, exchange)
    end subroutine

    ! The next rank has ghosts of the last and the first of four entries, in the caller's array.
    subroutine test_list_reduce()
        integer(c_int), target :: indices(2), a(6)
        type(c_ptr) :: plan, field, exchange
        indices = [3, 0]
        plan = ring(halo_export(rank=next, entries=halo_list(2, c_loc(indices))), 4, 2)
        call check(halo_field_create(context, halo_array(size(a), c_sizeof(a(1)), HALO_INT32, &
                                                         data=c_loc(a)), field))
        call check(halo_exchange_create(plan, 1, [field], &
                                        HALO_OPERATION_FILL + HALO_OPERATION_REDUCE, exchange))

        a = 10*rank + [1, 2, 3, 4, 0, 0]
        call check(halo_fill(exchange, c_null_ptr))
        call expect(all(a(5:6) == 10*previous + [4, 1]), "the list's ghosts")
        a(5:6) = 1000*rank + [100, 200]
        call check(halo_reduce(exchange, c_null_ptr))
        call expect(all(a(1:4) == 10*rank + [201 + 1000*next, 2, 3, 104 + 1000*next]), "the sums")
        call expect(all(a(5:6) == 0), "the ghosts after a reduce")
        call destroy(plan, field, exchange)
    end subroutine

    ! Of its three entries, rank r hands the first 1 + mod(r, 2) to the next, shifted by 1000.
    subroutine test_migrate()
        type(c_ptr) :: plan, field, exchange
        type(halo_lists) :: lists
        real(c_double), pointer :: a(:)
        integer(c_int), pointer :: indices(:), leaving
        integer(c_int) :: count
        integer, allocatable :: wanted(:)
        integer :: i
        plan = ring(halo_export(rank=next, capacity=2, shift=[1000, 0, 0]), 5, 2)
        call check(halo_field_create(context, halo_array(7, c_sizeof(0.0_c_double), HALO_DOUBLE, &
                                                         coordinates=1), field))
        call check(halo_exchange_create(plan, 1, [field], HALO_OPERATION_MIGRATE, exchange))

        call c_f_pointer(halo_field_data(field), a, [7])
        lists = halo_plan_lists(plan)
        call c_f_pointer(lists%export_indices, indices, [2])
        call c_f_pointer(lists%export_counts, leaving)
        count = 3
        a(1:3) = 10*rank + [1, 2, 3]
        indices = [0, 1]
        leaving = 1 + mod(rank, 2)
        call check(halo_migrate(exchange, count, c_null_ptr))

        allocate (wanted, source=[(10*rank + i, i=2 + mod(rank, 2), 3), &
                                  (1000 + 10*previous + i, i=1, 1 + mod(previous, 2))])
        call expect(count == size(wanted) .and. leaving == 0, "the counts after a migration")
        call expect(all([(any(nint(a(1:count)) == wanted(i)), i=1, count)]), "the migrants")
        call destroy(plan, field, exchange)
    end subroutine

    subroutine test_allreduce()
        type(c_ptr) :: allreduce
        integer(c_int64_t), pointer :: numbers(:)
        call check(halo_allreduce_create(context, 2, HALO_INT64, HALO_SUM, allreduce))
        call c_f_pointer(halo_allreduce_data(allreduce), numbers, [2])
        numbers = [1, rank]
        call check(halo_allreduce_run(allreduce, c_null_ptr))
        call expect(all(numbers == [ranks, ranks*(ranks - 1)/2]), "the all-reduce")
        call halo_allreduce_destroy(allreduce)
    end subroutine

    ! A plan in which the previous rank's export lands behind the owned entries.
    function ring(export, owned, ghosts) result(plan)
        type(halo_export), intent(in), target :: export
        integer, intent(in) :: owned, ghosts
        type(c_ptr) :: plan
        type(halo_import), target :: import
        import = halo_import(rank=previous, ghosts=halo_list(count=ghosts, first=owned))
        call check(halo_plan_create(context, halo_pattern(owned + ghosts, 1, 1, c_loc(export), &
                                                          c_loc(import)), plan))
    end function

    subroutine destroy(plan, field, exchange)
        type(c_ptr), intent(in) :: plan, field, exchange
        integer(c_int) :: peer
        call check(halo_context_check(context, peer))
        call expect(peer == -1, "the faulty peer")
        call halo_exchange_destroy(exchange)
        call halo_field_destroy(field)
        call halo_plan_destroy(plan)
    end subroutine

end program
