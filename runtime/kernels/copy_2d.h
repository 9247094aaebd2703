// Copies between strided matrices. Part of convert.c. The `int` arguments here, such as `size`, the
// element's size in bytes, are constants once inlined.
#ifndef RUSH_KERNELS_COPY_2D_H
#define RUSH_KERNELS_COPY_2D_H

#include <string.h>

#include "kernels/isa.h"
#include "kernels/transpose_tile.h"
#include "kernels/types.h"

// The strides are in bytes.
typedef struct {
  int64_t rows, columns;
  char* to;
  int64_t to_row, to_column;
  const char* from;
  int64_t from_row, from_column;
} matrix_copy;

// From this many bytes up, a call to memcpy beats a loop of vector moves.
#define LONG_ROW 1024
// The side, in elements, of the blocks that keep a transpose in cache.
#define TRANSPOSE_BLOCK 64

RUSH_INLINE int64_t lesser(int64_t a, int64_t b) { return a < b ? a : b; }

RUSH_INLINE matrix_copy swap_axes(matrix_copy m) {
  return (matrix_copy){m.columns, m.rows, m.to,          m.to_column,
                       m.to_row,  m.from, m.from_column, m.from_row};
}

typedef uint8_t whole_vector __attribute__((vector_size(RUSH_VECTOR_BYTES)));

RUSH_INLINE void move_bytes(int width, char* to, const char* from) {
  // Compilers may split a plain memcpy of this width in two.
  if (width == RUSH_VECTOR_BYTES) {
    whole_vector value;
    memcpy(&value, from, sizeof value);
    memcpy(to, &value, sizeof value);
  } else {
    memcpy(to, from, (size_t)width);
  }
}

#define SPLAT(Word, width)                                  \
  do {                                                      \
    typedef Word words __attribute__((vector_size(width))); \
    Word word;                                              \
    memcpy(&word, from, sizeof word);                       \
    words repeated = word + (words){0};                     \
    memcpy(to, &repeated, width);                           \
  } while (0)

#define SPLAT_ANY(width)                   \
  do {                                     \
    if (size == 1) SPLAT(uint8_t, width);  \
    if (size == 2) SPLAT(uint16_t, width); \
    if (size == 4) SPLAT(uint32_t, width); \
    if (size == 8) SPLAT(uint64_t, width); \
  } while (0)

// Fills `width` bytes with copies of one element.
RUSH_INLINE void splat(int size, int width, char* restrict to, const char* restrict from) {
  if (size == 16 || width < 16) {
    for (int i = 0; i < width; i += size) memcpy(to + i, from, (size_t)size);
  } else if (width == 16) {
    SPLAT_ANY(16);
  } else if (width == 32) {
    SPLAT_ANY(32);
  } else {
    SPLAT_ANY(64);
  }
}

// Writes contiguous rows in pieces of `width` bytes, the last of which may overlap its neighbour.
// A row is either copied, or filled with its first element.
RUSH_INLINE void write_pieces(int size, bool fill, int width, matrix_copy m) {
  const int64_t last = m.columns * size - width;
  for (int64_t row = 0; row < m.rows; row++, m.to += m.to_row, m.from += m.from_row) {
    char element[16];
    memcpy(element, m.from, (size_t)size);
    // A piece is narrower than a vector only when two of them cover the row.
    int64_t i = 0;
    do {
      fill ? splat(size, width, m.to + i, element) : move_bytes(width, m.to + i, m.from + i);
      i += width;
    } while (width == RUSH_VECTOR_BYTES && i < last);
    fill ? splat(size, width, m.to + last, element) : move_bytes(width, m.to + last, m.from + last);
  }
}

RUSH_INLINE void write_rows(int size, bool fill, matrix_copy m) {
  const int64_t bytes = m.columns * size;
  if (RUSH_VECTOR_BYTES >= 64 && bytes >= 64) {
    write_pieces(size, fill, 64, m);
  } else if (RUSH_VECTOR_BYTES >= 32 && bytes >= 32) {
    write_pieces(size, fill, 32, m);
  } else if (size == 16 || bytes >= 16) {
    write_pieces(size, fill, 16, m);
  } else if (size == 8 || bytes >= 8) {
    write_pieces(size, fill, 8, m);
  } else if (size == 4 || bytes >= 4) {
    write_pieces(size, fill, 4, m);
  } else if (size == 2 || bytes >= 2) {
    write_pieces(size, fill, 2, m);
  } else {
    write_pieces(size, fill, 1, m);
  }
}

// Copies rows that are contiguous on both sides, and `m.columns` bytes long.
static void copy_byte_rows(matrix_copy m) {
  const int64_t bytes = m.columns, first_rows = 32;
  const bool packed = m.to_row == bytes;
  if (packed && m.from_row == bytes) {
    memcpy(m.to, m.from, (size_t)(m.rows * bytes));
  } else if (bytes >= LONG_ROW) {
    for (int64_t row = 0; row < m.rows; row++) {
      memcpy(m.to + row * m.to_row, m.from + row * m.from_row, (size_t)bytes);
    }
  } else {
    // A short row that repeats is written a few times, and then that run is doubled.
    const int64_t total = m.rows * bytes;
    const bool doubles = packed && m.from_row == 0 && bytes < 32 && m.rows > 2 * first_rows;
    if (doubles) m.rows = first_rows;
    write_rows(1, false, m);
    for (int64_t done = m.rows * bytes; doubles && done < total; done *= 2) {
      memcpy(m.to + done, m.to, (size_t)lesser(done, total - done));
    }
  }
}

// Transposes with tiles `width` bytes wide, if the matrix holds one. Tiles at the edges overlap.
RUSH_INLINE bool transpose_with(int size, int width, matrix_copy m) {
  const int side = width / size;
  if (width > RUSH_VECTOR_BYTES || side > TILE_LIMIT || m.rows < side || m.columns < side) {
    return false;
  }
  for (int64_t top = 0; top < m.rows; top += TRANSPOSE_BLOCK) {
    const int64_t bottom = lesser(top + TRANSPOSE_BLOCK, m.rows);
    for (int64_t left = 0; left < m.columns; left += TRANSPOSE_BLOCK) {
      const int64_t right = lesser(left + TRANSPOSE_BLOCK, m.columns);
      for (int64_t i = top; i < bottom; i += side) {
        for (int64_t j = left; j < right; j += side) {
          const int64_t row = lesser(i, m.rows - side), column = lesser(j, m.columns - side);
          transpose_tile(size, width, m.to + row * m.to_row + column * size, m.to_row,
                         m.from + column * m.from_column + row * size, m.from_column);
        }
      }
    }
  }
  return true;
}

// Writes packed rows of a few elements, each from its own contiguous run.
RUSH_INLINE void interleave(int size, int columns, matrix_copy m) {
  RUSH_INDEPENDENT
  for (int64_t row = 0; row < m.rows; row++) {
    UNROLLED for (int i = 0; i < columns; i++) {
      memcpy(m.to + (row * columns + i) * size, m.from + i * m.from_column + row * size,
             (size_t)size);
    }
  }
}

// Writes contiguous rows from every `step`th element.
RUSH_INLINE void gather_by_step(int size, int step, matrix_copy m) {
  for (int64_t row = 0; row < m.rows; row++, m.to += m.to_row, m.from += m.from_row) {
    RUSH_INDEPENDENT
    for (int64_t i = 0; i < m.columns; i++) {
      memcpy(m.to + i * size, m.from + i * step * size, (size_t)size);
    }
  }
}

RUSH_INLINE void copy_one_by_one(int size, matrix_copy m) {
  if (m.columns < 4 && m.rows > m.columns) m = swap_axes(m);
  for (int64_t row = 0; row < m.rows; row++, m.to += m.to_row, m.from += m.from_row) {
    char* to = m.to;
    const char* from = m.from;
    int64_t left = m.columns;
    for (; left >= 4; left -= 4, to += 4 * m.to_column, from += 4 * m.from_column) {
      UNROLLED for (int i = 0; i < 4; i++) {
        memcpy(to + i * m.to_column, from + i * m.from_column, (size_t)size);
      }
    }
    for (; left > 0; left--, to += m.to_column, from += m.from_column) {
      memcpy(to, from, (size_t)size);
    }
  }
}

// Makes the copy if a fast path suits it. The destination's rows are contiguous.
RUSH_INLINE bool copy_to_contiguous_rows(int size, matrix_copy m) {
  const bool transposes = m.from_row == size;
  const bool interleaves = transposes && size <= 8 && m.to_row == m.columns * size;
  const bool gathers = size <= 8 && m.columns >= 16;
  if (m.from_column == size) {
    m.columns *= size;
    copy_byte_rows(m);
  } else if (interleaves && m.columns == 2) {
    interleave(size, 2, m);
  } else if (interleaves && m.columns == 3) {
    interleave(size, 3, m);
  } else if (interleaves && m.columns == 4) {
    interleave(size, 4, m);
  } else if (m.from_column == 0) {
    write_rows(size, true, m);
  } else if (gathers && m.from_column == 2 * size) {
    gather_by_step(size, 2, m);
  } else if (gathers && m.from_column == 3 * size) {
    gather_by_step(size, 3, m);
  } else if (gathers && m.from_column == 4 * size) {
    gather_by_step(size, 4, m);
  } else if (gathers && m.from_column == -size) {
    gather_by_step(size, -1, m);
  } else {
    return transposes && (transpose_with(size, 64, m) || transpose_with(size, 32, m) ||
                          transpose_with(size, 16, m));
  }
  return true;
}

RUSH_INLINE void copy_2d(int size, matrix_copy m) {
  if (m.rows <= 0 || m.columns <= 0) return;
  if (m.columns == 1 || (m.rows > 1 && m.to_row == size && m.to_column != size)) m = swap_axes(m);
  if (m.to_column != size || !copy_to_contiguous_rows(size, m)) copy_one_by_one(size, m);
}

#endif
