/**
 * Saves a file under Node so that a failure leaves the existing one readable. WebAssembly has no
 * file system, so this follows runtime/io/replacement.cpp and temporary_file.cpp.
 */
import * as fs from "node:fs";
import { hostname } from "node:os";
import { dirname, isAbsolute } from "node:path";

const { O_APPEND, O_CREAT, O_EXCL, O_RDONLY, O_WRONLY, W_OK } = fs.constants;
const IRREPLACEABLE_ERRORS = ["EACCES", "EPERM", "EROFS", "EBUSY", "EXDEV"];
const UNSUPPORTED_SYNC_ERRORS = ["EINVAL", "ENOTSUP", "ENOSYS"];
const TEMPORARY_PREFIX = ".rushlight-";
const MAX_SYMLINKS = 40;
const MAX_IDLE_MILLISECONDS = 3_600_000;
const LARGE_DIRECTORY_ENTRIES = 256;

/** False if `action` throws a system error with one of the `codes`. */
function tryAction(codes: string[], action: () => void): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) return false;
    throw error;
  }
}

function withFile<Result>(
  path: string,
  flags: number,
  use: (descriptor: number) => Result,
  mode?: number,
): Result {
  const descriptor = fs.openSync(path, flags, mode);
  try {
    return use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function writeAndSync(descriptor: number, bytes: Uint8Array, position?: number): void {
  for (let done = 0; done < bytes.length;) {
    const size = Math.min(bytes.length - done, 2 ** 30);
    const offset = position === undefined ? null : position + done;
    done += fs.writeSync(descriptor, bytes, done, size, offset);
  }
  tryAction(UNSUPPORTED_SYNC_ERRORS, () => fs.fsyncSync(descriptor));
}

function appendOrRollBack(descriptor: number, bytes: Uint8Array, originalSize: number): void {
  try {
    writeAndSync(descriptor, bytes, originalSize);
  } catch (error) {
    fs.ftruncateSync(descriptor, originalSize);
    throw error;
  }
}

/** Undefined for a path such as /dev/fd/3, which names an open file and no directory entry. */
function resolveSymlinks(path: string): string | undefined {
  for (let count = 0; count < MAX_SYMLINKS; count++) {
    if (path.startsWith("/dev/fd/")) return undefined;
    if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) break;
    let directory = dirname(path);
    tryAction(["EACCES"], () => (directory = fs.realpathSync.native(directory)));
    if (/^\/proc\/.*\/fd$/.test(directory)) return undefined;
    const next = fs.readlinkSync(path);
    path = isAbsolute(next) ? next : `${directory}/${next}`;
  }
  return path;
}

/** The part of a temporary file's name that says where its process ID is meaningful. */
function getNamePrefix(): string {
  const pidNamespace = fs.existsSync("/proc/self/ns/pid")
    ? fs.statSync("/proc/self/ns/pid").ino
    : 0;
  return `${TEMPORARY_PREFIX}${hostname().replaceAll("/", "_")}-${pidNamespace}-`;
}

/** Scanning a large directory on each save would make filling it quadratic. */
const scannedLargeDirectories = new Set<string>();

function deleteStaleFiles(directory: string, localPrefix: string): void {
  if (scannedLargeDirectories.has(directory)) return;
  const names = fs.readdirSync(directory);
  if (names.length > LARGE_DIRECTORY_ENTRIES) scannedLargeDirectories.add(directory);
  for (const name of names) {
    if (!name.startsWith(TEMPORARY_PREFIX) || !name.endsWith(".tmp")) continue;
    const path = `${directory}/${name}`;
    const pid = name.startsWith(localPrefix) ? parseInt(name.slice(localPrefix.length)) : 0;
    tryAction([...IRREPLACEABLE_ERRORS, "ENOENT", "EISDIR"], () => {
      const hasExited =
        pid > 0 && pid < 2 ** 31 && !tryAction(["ESRCH"], () => process.kill(pid, 0));
      const isIdle = fs.lstatSync(path).mtimeMs < Date.now() - MAX_IDLE_MILLISECONDS;
      if (hasExited || isIdle) fs.unlinkSync(path);
    });
  }
}

/** Not every file system or user can set these. The file then stays more private than the target. */
function copyPermissions(descriptor: number, { mode, uid, gid }: fs.Stats): void {
  const ignored = ["EPERM", ...UNSUPPORTED_SYNC_ERRORS];
  const hasSameGroup = tryAction(ignored, () => fs.fchownSync(descriptor, -1, gid));
  const mask = hasSameGroup ? 0o777 : 0o707 | ((mode & 0o7) << 3);
  tryAction(ignored, () => fs.fchmodSync(descriptor, mode & mask));
  tryAction(ignored, () => fs.fchownSync(descriptor, uid, -1));
}

/** False if `target` exists and its directory entry cannot change. */
function replaceFile(target: string, bytes: Uint8Array, existing?: fs.Stats): boolean {
  const [directory, prefix] = [dirname(target), getNamePrefix()];
  const temporary = `${directory}/${prefix}${process.pid}-${crypto.randomUUID()}.tmp`;
  tryAction(["EACCES", "ENOENT"], () => deleteStaleFiles(directory, prefix));
  const write = (descriptor: number): void => {
    if (existing) copyPermissions(descriptor, existing);
    writeAndSync(descriptor, bytes);
  };
  try {
    const isReplaced = tryAction(existing ? IRREPLACEABLE_ERRORS : [], () => {
      withFile(temporary, O_WRONLY | O_CREAT | O_EXCL, write, existing ? 0o600 : 0o666);
      fs.renameSync(temporary, target);
    });
    if (!isReplaced) return false;
  } finally {
    if (fs.existsSync(temporary)) fs.unlinkSync(temporary);
  }
  // Makes the rename durable, where a directory can be opened and synced.
  tryAction(["EACCES", "EPERM", "EISDIR", ...UNSUPPORTED_SYNC_ERRORS], () =>
    withFile(directory, O_RDONLY, fs.fsyncSync),
  );
  return true;
}

/** Node has no file locks, so the final size shows whether another save appended too. */
function fillEmptyFile(path: string, bytes: Uint8Array): boolean {
  return withFile(path, O_WRONLY | O_APPEND, (descriptor) => {
    if (fs.fstatSync(descriptor).size > 0) return false;
    appendOrRollBack(descriptor, bytes, 0);
    return fs.fstatSync(descriptor).size === bytes.length;
  });
}

/** No existing byte changes until the new contents have their space on the disk. */
function overwriteFile(path: string, bytes: Uint8Array): void {
  withFile(path, O_WRONLY, (descriptor) => {
    const originalSize = fs.fstatSync(descriptor).size;
    appendOrRollBack(descriptor, bytes.subarray(originalSize), originalSize);
    if (originalSize > bytes.length) fs.ftruncateSync(descriptor, bytes.length);
    writeAndSync(descriptor, bytes.subarray(0, originalSize), 0);
  });
}

export function saveFile(path: string, bytes: Uint8Array): void {
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) {
    return withFile(path, O_WRONLY, (descriptor) => writeAndSync(descriptor, bytes));
  }
  if (existing) fs.accessSync(path, W_OK);
  if (existing?.size === 0 && fillEmptyFile(path, bytes)) return;
  const target = resolveSymlinks(path);
  if (target === undefined || !replaceFile(target, bytes, existing)) overwriteFile(path, bytes);
}
