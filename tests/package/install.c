// From a tarball to an installed copy, and to a wheel, that work with the source gone.
#include "tests/support/tree.h"

#define WHERE " PREFIX=\"$PWD/usr\""
#define INSTALLED                                                                                  \
  "export PATH=\"$PWD/usr/bin:/usr/bin:/bin\" PKG_CONFIG_PATH=\"$PWD/usr/lib/pkgconfig\"; "

static void build_and_run_example(const char *flags) {
  const char *cuda =
      succeed("sed -n 's/^NVRTC_FOLDER := //p' \"$ROOT/build/dependencies.mk\" | tr -d '\\n'");
  succeed(format(INSTALLED
                 "cc -Wall -Wextra -Werror usr/share/doc/gpuprim/docs/examples/histogram.c %s "
                 "-isystem '%s/../include' '%s'/libcudart.so.?? -Wl,-rpath,'%s'",
                 flags, cuda, cuda, cuda));
  Outcome outcome = shell("./a.out");
  if (outcome.status == 3 && !getenv("GPUPRIM_TEST_BIG"))
    assert_contains(outcome.err, "gpuprim " GPUPRIM_VERSION " cannot use the GPU");
  else
    assert_string_equal(outcome.out, "a: 5, b: 2\n");
}

TEST(the_installed_copy_stands_alone) {
  unpack_source();
  succeed(MAKE "-C source install DESTDIR=\"$PWD/stage\"" WHERE " && mv \"stage$PWD/usr\" usr && "
               "cp -R source/Makefile source/configs source/host source/tests source/tools . && rm "
               "-r source");
  assert_string_equal(succeed("find stage ! -type d"), "");
  const char *config = "usr/share/gpuprim/configs/histo256.ini";
  assert_string_equal(
      json_at(shell_json(format(INSTALLED "gpuprim-run %s --n 1M --verify --json", config)),
              "verified"),
      "true");
  assert_contains(succeed(format(INSTALLED "gpuprim-inspect %s --arch sm_90 --ptx", config)),
                  ".entry histogram");
  assert_contains(
      succeed(INSTALLED "gpuprim-inspect usr/share/gpuprim/configs/normalise.ini --arch sm_90"),
      "registers");
  assert_contains(read_text("usr/share/man/man1/gpuprim-tune.1"), "\\fB\\-\\-budget SECONDS\\fR");
  assert_contains(read_text("usr/share/doc/gpuprim/licenses/direction_numbers.LICENSE"), "Kuo");
  assert_contains(succeed("readelf -d usr/lib/libgpuprim.so"), "[libgpuprim.so.0]");
  build_and_run_example("$(pkg-config --cflags --libs gpuprim) -Wl,-rpath,\"$PWD/usr/lib\"");
  build_and_run_example(
      "$(pkg-config --cflags --libs --static gpuprim | sed s/-lgpuprim/-l:libgpuprim.a/)");

  write_text("usr/share/gpuprim/configs/mine.ini", "");
  assert_string_equal(succeed(MAKE "uninstall" WHERE " && find usr ! -type d"),
                      "usr/share/gpuprim/configs/mine.ini\n");
}

// The examples of its docstrings use every public name.
static void check_package(const char *python) {
  assert_contains(succeed(format("cp \"$ROOT/tests/python/test_docstrings.py\" . && "
                                 "PYTHONPATH=site '%s' -m pytest -q test_docstrings.py",
                                 python)),
                  " passed");
}

TEST(pip_installs_from_a_git_url) {
  unpack_source();
  const char *python = format("%s/build/python/bin/python", getenv("ROOT"));
  succeed(format("(cd source && git init -q && git add . && git add -f build/deps && git -c "
                 "user.name=test -c user.email=test commit -qm source) && "
                 "CFLAGS=-O0 MAKEFLAGS= '%s' -m pip install -q --no-deps --no-build-isolation "
                 "--target site \"git+file://$PWD/source\" && rm -rf source",
                 python));
  check_package(python);
}

TEST(pip_installs_a_wheel_that_stands_alone) {
  unpack_source();
  const char *python = format("%s/build/python/bin/python", getenv("ROOT"));
  succeed(format("CFLAGS=-O0 MAKEFLAGS= '%s' -m pip wheel -q --no-deps --no-build-isolation "
                 "./source && rm -r source && "
                 "'%s' -m pip install -q --no-deps --target site gpuprim-" GPUPRIM_VERSION
                 "-py3-none-linux_*.whl",
                 python, python));
  check_package(python);
  succeed("ls site/gpuprim/py.typed site/gpuprim/licenses/direction_numbers.LICENSE");
}
