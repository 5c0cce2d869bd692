"""dnntool devices, on machines that are made of folders, with the system's real OpenCL loader."""

import grp
import os
import re
import shutil

import tap
from support import BUILD, DNNTOOL, Case

DRIVER = BUILD / "tests/tool/libdriver.so"
INTEL, NVIDIA, AMD, ASPEED = 0x8086, 0x10DE, 0x1002, 0x1A03


class Devices(Case):
    def setUp(self):
        super().setUp()
        if not DRIVER.exists():
            tap.skip("opencl", "the build has none")
        self.vendors, self.libraries = self.scratch / "vendors", self.scratch / "lib"
        for folder in (self.vendors, self.libraries, self.scratch / "dev/dri"):
            folder.mkdir(parents=True)
        self.env = {key: value for key, value in self.env.items() if "OCL_ICD" not in key}
        self.env["OCL_ICD_VENDORS"] = f"{self.vendors}/"
        self.env["LD_LIBRARY_PATH"] = str(self.libraries)

    def install_driver(self, library, device=None):
        shutil.copy(DRIVER, self.libraries / library)
        (self.vendors / "test.icd").write_text(f"{library}\n")
        if device:
            self.env["TEST_DEVICE"] = device

    def plug_in(self, vendor, module, address="0000:00:02.0", kind=0x030000):
        """Without a vendor, it is part of a system on a chip. Returns its render node."""
        folder = self.scratch / "sys/bus" / ("pci" if vendor else "platform") / "devices" / address
        folder.mkdir(parents=True)
        if vendor:
            (folder / "vendor").write_text(f"{vendor:#06x}\n")
            (folder / "class").write_text(f"{kind:#08x}\n")
        node = self.scratch / "dev/dri/renderD128"
        if module:
            (folder / "driver").symlink_to(f"../../drivers/{module}")
            (folder / "drm/card0").mkdir(parents=True)
            (folder / "drm" / node.name).mkdir()
            node.touch()
        return node

    def report(self):
        # Root may open any file, unless it gives up that right.
        plain = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"]
        command = [*(plain if os.getuid() == 0 else []), DNNTOOL, "devices", "--root", self.scratch]
        return self.call(*command).stdout

    def assert_advice(self, *patterns):
        """One item for each pattern, and no others but the one on this test's own variable."""
        report = self.report()
        items = [" ".join(item.split()) for item in report.split("\n- ")[1:]]
        items = [item for item in items if not item.startswith("OCL_ICD_VENDORS is set")]
        self.assertEqual(len(items), len(patterns), report)
        for item, pattern in zip(items, patterns, strict=True):
            self.assertRegex(item, pattern)
        return report

    def test_a_working_gpu_needs_no_advice(self):
        self.plug_in(INTEL, "i915")
        self.install_driver("libigdrcl.so", "gpu 8086")
        (self.vendors / "stale.icd").write_text("libgone.so\n")
        report = self.report()
        self.assertIn("Device 0: Test device (GPU, the default for OpenCL)", report)
        self.assertIn("stale.icd: does not load", report)
        self.assertNotIn("\n\n", report)

    def test_no_gpu_and_no_driver(self):
        self.plug_in(ASPEED, "ast")
        self.plug_in(INTEL, "e1000e", "0000:00:1f.6", kind=0x020000)
        report = self.assert_advice("^Linux shows no GPU", "^No OpenCL driver is installed")
        self.assertIn("There is no usable OpenCL device", report)
        self.assertIn("OCL_ICD_VENDORS is set", report)

    def test_only_a_cpu_driver(self):
        self.install_driver("libcpu.so", "cpu 8086")
        for vendor, module, package in [
            (INTEL, "i915", "intel-opencl-icd"),
            (AMD, "amdgpu", "mesa-opencl-icd and set RUSTICL_ENABLE=radeonsi"),
            (None, "panfrost", "mesa-opencl-icd and set RUSTICL_ENABLE=panfrost"),
        ]:
            with self.subTest(module):
                shutil.rmtree(self.scratch / "sys", ignore_errors=True)
                self.plug_in(vendor, module)
                report = self.assert_advice(f"has no working OpenCL driver. Install {package}")
                self.assertIn("No OpenCL device is a GPU", report)

    def test_debian_13_has_only_mesa_for_intel(self):
        self.install_driver("libcpu.so", "cpu 8086")
        self.plug_in(INTEL, "i915")
        (self.scratch / "etc").mkdir()
        (self.scratch / "etc/os-release").write_text("ID=debian\nVERSION_CODENAME=trixie\n")
        report = self.assert_advice("Install mesa-opencl-icd and set RUSTICL_ENABLE=iris")
        self.assertNotIn("intel-opencl-icd", report)

    def test_a_second_gpu_without_its_driver(self):
        self.plug_in(INTEL, "i915")
        self.plug_in(NVIDIA, "nouveau", "0000:01:00.0", kind=0x030200)
        self.install_driver("libigdrcl.so", "gpu 8086")
        (self.libraries / "libnvidia-opencl.so.1").touch()  # hides a real one
        report = self.assert_advice("NVIDIA GPU at 0000:01:00.0 .* nvidia-opencl-icd", "nouveau")
        self.assertIn("OpenCL does not offer every GPU", report)

    def test_icd_files_that_give_no_driver(self):
        """The real loader, too, finds no device through them."""
        self.install_driver("libtest.so", "gpu 8086")
        for text, fault in [
            ("libgone.so\n", "libgone.so: cannot open shared object file"),
            ("libtest.so\r\n", r'stray characters in "libtest.so\\r"'),
            ("libtest.so \n", 'stray characters in "libtest.so "'),
            ("\ufefflibtest.so", "stray characters"),
            ("libm.so.6", "libm.so.6 is not an OpenCL driver"),
            ("", "names no library"),
        ]:
            with self.subTest(text):
                (self.vendors / "test.icd").write_bytes(text.encode())
                self.assert_advice("^Linux shows no GPU", f"test.icd gives no driver: .*{fault}")

    def test_the_variable_names_one_driver(self):
        self.install_driver("libtest.so", "cpu 0")
        self.env["OPENCL_VENDOR_PATH"] = str(self.vendors)
        for value in ("", "test.icd", str(self.vendors / "test.icd"), "libtest.so"):
            with self.subTest(value):
                self.env["OCL_ICD_VENDORS"] = value
                self.assertRegex(self.report(), r": libtest.so\nPlatform: Test\n")

    def test_a_second_loader(self):
        system = re.search("OpenCL loader: (.+)", self.report())[1]
        shutil.copy(system, self.libraries / "libOpenCL.so.1")
        hides = f"{self.libraries}/libOpenCL.so.1 hides the system's.* LD_PRELOAD={system}"
        self.assert_advice("no GPU", "No OpenCL driver", hides)
        self.env["OCL_ICD_VENDORS"] = str(self.vendors)
        self.assert_advice("no GPU", "No OpenCL driver", hides, '"/" at its end')
        self.env["LD_PRELOAD"] += f" {system}"
        self.assert_advice("no GPU", "No OpenCL driver")

    def test_the_render_node(self):
        node = self.plug_in(INTEL, "i915")
        self.install_driver("libigdrcl.so")
        node.chmod(0o440)
        self.assert_advice("renderD128, which you have no permission to use. Check its owner")
        if os.getuid() == 0:
            os.chown(node, 1, 1)
            node.chmod(0o660)
            self.assert_advice(f"no permission .* usermod -aG {grp.getgrgid(1).gr_name} root")
        node.unlink()
        self.assert_advice("renderD128, which is missing. A container")

    def test_no_kernel_driver(self):
        self.plug_in(AMD, None)
        self.install_driver("libamdocl64.so")
        self.assert_advice("The AMD GPU at 0000:00:02.0 has no kernel driver")

    def test_a_driver_that_offers_nothing_usable(self):
        self.plug_in(AMD, "amdgpu")
        self.install_driver("libRusticlOpenCL.so.1")
        self.assert_advice("not offered .* by libRusticlOpenCL.so.1. .*RUSTICL_ENABLE=radeonsi")
        self.env["TEST_DEVICE"] = "old 1002"
        self.assertIn("unusable: needs OpenCL 1.2", self.assert_advice("not offered"))

    def test_nvidia_in_a_container(self):
        self.plug_in(NVIDIA, "nvidia")
        shutil.copy(DRIVER, self.libraries / "libnvidia-opencl.so.1")
        unnamed = 'Write the line "libnvidia-opencl.so.1"'
        self.assert_advice(unnamed, "nvidiactl, which is missing.* --gpus all", "no .icd file")
        (self.scratch / "dev/nvidiactl").touch()
        self.install_driver("libnvidia-opencl.so.1", "gpu 10de")
        self.assert_advice()
