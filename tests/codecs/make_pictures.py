"""Writes pictures into a folder, with encoders that are not ours.

make_pictures.py kinds FOLDER          every kind of file, small, for the tests
make_pictures.py photos FOLDER PHOTO   the photo in each format, small and large, for the benchmark
"""

import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

RANDOM = np.random.default_rng(6)
# Odd, and no multiple of a JPEG block or of a byte's pixels.
WIDTH, HEIGHT = 53, 37
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
PNG_TYPES = {"grey": (0, 1), "rgb": (2, 3), "palette": (3, 1), "greyalpha": (4, 2), "rgba": (6, 4)}


def picture(mode="RGB", width=WIDTH, height=HEIGHT):
    """Ramps that wrap, so that there are hard edges, under noise."""
    y, x, channel = np.ogrid[:height, :width, : len(mode)]
    ramps = (x * (3 + 4 * channel) + y * (9 - 2 * channel) + RANDOM.integers(256)) % 224
    values = (ramps + RANDOM.integers(32, size=ramps.shape)).astype(np.uint8)
    return Image.frombytes(mode, (width, height), values.tobytes())


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def cjpeg(*options):
    command = [Path(sys.executable).with_name("cjpeg"), *options]
    return subprocess.run(command, input=saved(picture(), "PPM"), capture_output=True, check=True).stdout


def jpegs():
    for sampling in ["1x1", "2x1", "1x2", "2x2", "4x1"]:
        yield f"sampled-{sampling}", cjpeg("-sample", sampling)
    for option in ["grayscale", "rgb", "progressive", "arithmetic", "optimize"]:
        yield option, cjpeg(f"-{option}")
    yield "progressive-grey", cjpeg("-progressive", "-grayscale")
    yield "restarts", cjpeg("-restart", "1")
    yield "lossless", cjpeg("-lossless", "1")
    yield "12-bit", cjpeg("-precision", "12")
    for quality in [1, 100]:
        yield f"quality-{quality}", saved(picture(), "JPEG", quality=quality)
    yield "one-pixel", saved(picture(width=1, height=1), "JPEG")
    yield "wide", saved(picture(width=301, height=70), "JPEG", quality=90)
    cmyk = saved(picture("CMYK"), "JPEG")
    yield "cmyk", cmyk
    yield "cmyk-progressive", saved(picture("CMYK"), "JPEG", progressive=True)
    yield "cmyk-unmarked", cmyk.replace(b"Adobe", b"Other")
    transform = cmyk.index(b"Adobe") + 11
    yield "cmyk-as-ycck", cmyk[:transform] + b"\2" + cmyk[transform + 1 :]
    # As a phone saves it: on its side, with a profile, and with a video or a second picture after its end.
    exif = Image.Exif()
    exif[0x0112] = 6
    yield "from-a-phone", saved(picture(), "JPEG", exif=exif, icc_profile=srgb_profile()) + cmyk
    plain = cjpeg()
    yield "stray-bytes", plain.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1)


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png(kind, depth, interlaced=False, keyed=False, extra=b""):
    """Pillow writes neither interlaced files nor most depths."""
    color_type, channels = PNG_TYPES[kind]
    samples = RANDOM.integers(2**depth, size=(HEIGHT, WIDTH, channels))
    samples[::3, ::2] = samples[0, 0]
    rows = b""
    for top, left, down, across in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across]:
            bits = (row.reshape(-1, 1) >> np.arange(depth)[::-1]) & 1
            rows += b"\0" + np.packbits(bits).tobytes()
    if kind == "palette":
        extra += chunk(b"PLTE", RANDOM.bytes(3 * 2**depth))
    if keyed:
        key = RANDOM.bytes(2**depth - 1) if kind == "palette" else samples[0, 0].astype(">u2").tobytes()
        extra += chunk(b"tRNS", key)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, depth, color_type, 0, 0, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + extra + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def pngs():
    for kind in PNG_TYPES:
        for depth in {"grey": [1, 2, 4, 8, 16], "palette": [1, 2, 4, 8]}.get(kind, [8, 16]):
            yield f"{kind}-{depth}", png(kind, depth)
            yield f"{kind}-{depth}-interlaced", png(kind, depth, interlaced=True)
            if kind in ["grey", "rgb", "palette"]:
                yield f"{kind}-{depth}-keyed", png(kind, depth, keyed=True)
    # These change how colour turns to grey.
    yield "gamma", png("rgb", 8, extra=chunk(b"gAMA", struct.pack(">I", 45455)))
    yield "srgb", png("rgb", 8, extra=chunk(b"sRGB", b"\0"))
    yield "profile", saved(picture(), "PNG", icc_profile=srgb_profile())
    yield "text", png("rgb", 8, extra=chunk(b"zTXt", b"Title\0\0" + zlib.compress(b"A picture")))
    for mode in ["L", "LA", "RGB", "RGBA"]:
        yield f"filtered-{mode}", saved(picture(mode), "PNG")
    yield "animated", saved(picture(), "PNG", save_all=True, append_images=[picture()])
    yield "trailing-bytes", png("rgb", 8) + b"\r\n"


def moving_patch(mode="RGB"):
    """Frames that differ in a small part, which encoders store alone."""
    frames = [picture(mode)]
    for step in range(3):
        frames.append(frames[-1].copy())
        frames[-1].paste(picture(mode, 9, 7), (5 + 13 * step, 3 + 8 * step))
    return frames


def animation(frames, kind, **options):
    return saved(frames[0], kind, save_all=True, append_images=frames[1:], **options)


def gifs():
    still = saved(picture(), "GIF", interlace=False)
    yield "still", still
    yield "interlaced", saved(picture(), "GIF", interlace=True)
    yield "two-colours", saved(picture().convert("1"), "GIF")
    yield "transparent", saved(picture().quantize(7), "GIF", transparency=2)
    yield "large-screen", still[:6] + struct.pack("<HH", 80, 60) + still[10:]
    yield "small-screen", still[:6] + struct.pack("<HH", 20, 10) + still[10:]
    yield "animated-whole", animation([picture() for _ in range(3)], "GIF", loop=0, comment="A picture")
    yield "animated-patches", animation(moving_patch(), "GIF")
    for disposal in [1, 2, 3]:
        frames = [frame.quantize(7) for frame in moving_patch()]
        yield f"animated-disposal-{disposal}", animation(frames, "GIF", disposal=disposal, transparency=1)


def bmps():
    for mode in ["L", "RGB", "RGBA"]:
        yield mode, saved(picture(mode), "BMP")
    yield "palette", saved(picture().quantize(200), "BMP")
    yield "1-bit", saved(picture().convert("1"), "BMP")
    rgb = saved(picture(), "BMP")
    yield "top-down", rgb[:22] + struct.pack("<i", -HEIGHT) + rgb[26:]
    # As image editors save one with alpha: a longer header, with the channels' masks.
    pixels = picture("RGBA").tobytes()
    header = struct.pack("<IiiHHI20x4I", 124, WIDTH, HEIGHT, 1, 32, 3, 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    yield "masks", b"BM" + struct.pack("<I4xI", 138 + len(pixels), 138) + header.ljust(124, b"\0") + pixels


def webps():
    for mode in ["RGB", "RGBA"]:
        for kind, options in {"lossy": {"quality": 80}, "lossless": {"lossless": True}}.items():
            yield f"{kind}-{mode}", saved(picture(mode), "WEBP", **options)
            yield f"animated-{kind}-{mode}", animation(moving_patch(mode), "WEBP", **options)
    yield "palette", saved(picture().quantize(7), "WEBP", lossless=True)
    yield "profile", saved(picture(), "WEBP", icc_profile=srgb_profile())


def write_kinds(folder):
    for suffix, files in {"jpg": jpegs, "png": pngs, "gif": gifs, "bmp": bmps, "webp": webps}.items():
        for name, contents in files():
            (folder / f"{name}.{suffix}").write_bytes(contents)
    # This TensorFlow has no WebP, so Pillow says what those hold.
    for file in list(folder.glob("*.webp")):
        image = Image.open(file)
        frames = []
        for index in range(image.n_frames):
            image.seek(index)
            frames.append(image.convert("RGBA").tobytes())
        file.with_suffix(".rgba").write_bytes(b"".join(frames))


def write_photos(folder, photo):
    for size, shape in {"224x224": (224, 224), "1920x1080": (1920, 1080)}.items():
        image = Image.open(photo).resize(shape)
        image.save(folder / f"{size}.jpg", quality=90)
        image.save(folder / f"{size}-progressive.jpg", quality=90, progressive=True)
        for suffix in ["png", "gif", "bmp", "webp"]:
            image.save(folder / f"{size}.{suffix}")


if __name__ == "__main__":
    {"kinds": write_kinds, "photos": write_photos}[sys.argv[1]](*map(Path, sys.argv[2:]))
