# fedreco's dependencies. For GPUs, change the two Kokkos lines: see docs/installing.md.
spack:
  specs:
    - cmake@3.25:3
    - ninja
    - kokkos@4.7.01:4 +openmp cxxstd=20
    - kokkos-kernels@4.7.01:4 +openmp
    - mpi
    - hdf5@1.10.5:2
    - zlib-api
    - sqlite@3.31:
    - openssl
    - fmt@9
    - cli11@2
    - tomlplusplus
    - pugixml
    - nlohmann-json
    - googletest
    - eigen@3.4
    - py-uproot@5.1:5
    - py-awkward@2.4:2
    - py-h5py
    - py-matplotlib
    - py-pytest
  concretizer:
    unify: true
  view: true
