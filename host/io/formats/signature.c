#include "host/io/formats/signature.h"

#include "runtime/error.h"

#include <string.h>

enum { LONGEST_NUMBER = 24 };
#define IN_NUMBERS "0123456789+-.eE"

#define MARK(text) text, sizeof(text) - 1
#define READ_AS(format) "set input.format = " format, format
#define INFLATE(compression) "unpack it, set input.compression = " compression, NULL
#define UNPACK "unpack it", NULL
#define CONVERT "convert it to .npy", NULL
#define RESAVE "save its arrays as .safetensors or .npy", NULL
#define EXPORT "export it as .csv", NULL

// Each is long enough that plain numbers all but never begin so.
static const Signature signatures[] = {
    {"a NumPy file", READ_AS("npy"), MARK("\x93NUMPY"), 0},
    {"a PNG file", READ_AS("png"), MARK("\x89PNG\r\n"), 0},
    {"a safetensors file", READ_AS("safetensors"), MARK("\0\0\0\0{\""), 4},
    {"a zip archive (as PyTorch checkpoints, .npz and .xlsx are)",
     "save its arrays as .safetensors or .npy, set input.format = npz if NumPy wrote it", "npz",
     MARK("PK\3\4"), 0},
    {"an empty zip archive", UNPACK, MARK("PK\5\6\0\0"), 0},
    {"a PyTorch checkpoint", RESAVE, MARK("\x80\2\x8a\n\x6c\xfc"), 0},
    {"a pickle", RESAVE, MARK("\x80\4\x95????\0\0\0\0"), 0},
    {"a pickle", RESAVE, MARK("\x80\5\x95????\0\0\0\0"), 0},
    {"a GGUF model", RESAVE, MARK("GGUF?\0\0\0"), 0},
    {"a Git LFS pointer", "fetch the file with git lfs pull", NULL, MARK("version https://git-lfs"),
     0},
    {"a gzip file", INFLATE("gzip"), MARK("\x1f\x8b\b\0"), 0},
    {"a gzip file", INFLATE("gzip"), MARK("\x1f\x8b\b\4"), 0},
    {"a gzip file", INFLATE("gzip"), MARK("\x1f\x8b\b\b"), 0},
    {"a bzip2 file", UNPACK, MARK("BZh?1AY&SY"), 0},
    {"an xz file", UNPACK,
     MARK("\xfd"
          "7zXZ\0"),
     0},
    {"a zstd file", INFLATE("zstd"), MARK("\x28\xb5\x2f\xfd"), 0},
    {"an LZ4 file", UNPACK, MARK("\4\x22\x4d\x18"), 0},
    {"a 7z archive", UNPACK, MARK("7z\xbc\xaf\x27\x1c"), 0},
    {"a RAR archive", UNPACK, MARK("Rar!\x1a\7"), 0},
    {"a tar archive", UNPACK, MARK("ustar\0"), 257},
    {"a tar archive", UNPACK, MARK("ustar  \0"), 257},
    {"an HDF5 file", READ_AS("hdf5"), MARK("\x89HDF\r\n"), 0},
    {"a netCDF file", CONVERT, MARK("CDF\1"), 0},
    {"a netCDF file", CONVERT, MARK("CDF\2"), 0},
    {"a MATLAB file", CONVERT, MARK("MATLAB ?.? MAT"), 0},
    {"a FITS file", CONVERT, MARK("SIMPLE  ="), 0},
    {"a DICOM file", CONVERT, MARK("DICM"), 128},
    {"a NIfTI file", CONVERT, MARK("n+1\0"), 344},
    {"a Parquet file", EXPORT, MARK("PAR1\x15"), 0},
    {"an Arrow file", EXPORT, MARK("ARROW1\0"), 0},
    {"an SQLite database", EXPORT, MARK("SQLite format 3\0"), 0},
    {"an Excel workbook", EXPORT, MARK("\xd0\xcf\x11\xe0\xa1\xb1"), 0},
    {"a PDF document", EXPORT, MARK("%PDF-"), 0},
    {"a TIFF image", READ_AS("tiff"), MARK("II*\0"), 0},
    {"a TIFF image", READ_AS("tiff"), MARK("MM\0*"), 0},
    {"a TIFF image", READ_AS("tiff"), MARK("II+\0\b\0"), 0},
    {"a TIFF image", READ_AS("tiff"), MARK("MM\0+\0\b"), 0},
    {"a JPEG image", CONVERT, MARK("\xff\xd8\xff\xe0"), 0},
    {"a JPEG image", CONVERT, MARK("\xff\xd8\xff\xe1"), 0},
    {"a JPEG image", CONVERT, MARK("\xff\xd8\xff\xdb"), 0},
    {"a GIF image", CONVERT, MARK("GIF8?a"), 0},
    {"a BMP image", CONVERT, MARK("BM????\0\0\0\0??\0\0?\0\0\0"), 0},
    {"an OpenEXR image", CONVERT, MARK("v/1\1"), 0},
    {"a WebP image", CONVERT, MARK("RIFF????WEBP"), 0},
    {"a WAV file", "skip its header with input.offset", NULL, MARK("RIFF????WAVE"), 0},
    {"an AVI video", CONVERT, MARK("RIFF????AVI "), 0},
    {"an MP4 or HEIF file", CONVERT, MARK("\0\0\0?ftyp"), 0},
    {"a FLAC file", CONVERT, MARK("fLaC"), 0},
    {"an Ogg file", CONVERT, MARK("OggS\0"), 0},
    {"an MP3 file", CONVERT, MARK("ID3?\0"), 0},
};

static bool is_text_byte(unsigned char byte) {
  return byte >= ' ' ? byte != 0x7f : byte && strchr("\t\n\r\f\x1b", byte);
}

static bool matches(const Signature *signature, const Lead *lead) {
  if (lead->size < signature->at + signature->length)
    return false;
  for (size_t i = 0; i < signature->length; i++)
    if (signature->mark[i] != '?' && signature->mark[i] != lead->bytes[signature->at + i])
      return false;
  return true;
}

// Its mark is only two bytes, and 16-bit samples often have a zero in every other.
static bool is_utf16(const Lead *lead) {
  bool is_big = memcmp(lead->bytes, "\xfe\xff", 2) == 0;
  if (lead->size < 6 || (!is_big && memcmp(lead->bytes, "\xff\xfe", 2) != 0))
    return false;
  Lead narrow = {0};
  for (size_t i = 2; i + 1 < lead->size; i += 2)
    narrow.bytes[narrow.size++] = lead->bytes[i + !is_big] ? '?' : lead->bytes[i + is_big];
  return lead_is_table(&narrow);
}

const Signature *signature_find(const Lead *lead) {
  static const Signature utf16 = {.name = "UTF-16 text",
                                  .way_out = "set input.encoding = utf-16, save it as UTF-8"};
  for (size_t i = 0; i < LENGTH(signatures); i++)
    if (matches(&signatures[i], lead))
      return &signatures[i];
  return is_utf16(lead) ? &utf16 : NULL;
}

bool lead_is_text(const Lead *lead) {
  for (size_t i = 0; i < lead->size; i++)
    if (!is_text_byte((unsigned char)lead->bytes[i]))
      return false;
  return true;
}

static size_t count_among(const Lead *lead, const char *set) {
  size_t count = 0;
  for (size_t i = 0; i < lead->size; i++)
    count += strchr(set, lead->bytes[i]) != NULL;
  return count;
}

static bool is_text_with_digits(const Lead *lead) {
  return lead_is_text(lead) && count_among(lead, "0123456789");
}

bool lead_is_one_number(const Lead *lead) {
  return lead->size <= LONGEST_NUMBER && is_text_with_digits(lead) &&
         count_among(lead, IN_NUMBERS) == lead->size;
}

bool lead_is_table(const Lead *lead) {
  if (!is_text_with_digits(lead))
    return false;
  size_t separators = count_among(lead, " \t,;");
  return count_among(lead, "\r\n") ||
         (separators && separators + count_among(lead, IN_NUMBERS) == lead->size);
}
