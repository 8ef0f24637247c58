"""Keeps calls to the operating system in the files of internal/base/os that are named for one."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OS_FOLDER = ROOT / "internal/base/os"
SYSTEM_FILE = r"_(?:posix|linux|darwin|windows)\.(?:cc|h)"

# Standard C++ headers have no ".h". Any other header must belong to one of these libraries.
LIBRARY_HEADER = re.compile(
    r"(absl|curl|fmt|git2|google|grpc|grpcpp|openssl|rapidjson|re2|rnp|yaml-cpp)/.*"
    r"|(archive|archive_entry|git2|libssh2|utf8proc|yaml|zlib)\.h"
)
# Standard and library headers declare these too, so a use needs no #include that would show it.
POSIX_FUNCTIONS = """
    accept access alarm bind chdir chmod chown clock_gettime close closedir connect dlopen dup dup2
    exec[lv]p?e? fcntl fdopen fileno flock fnmatch fork fstat fsync ftruncate getaddrinfo getcwd
    gete?[gu]id gethostname getp?pid getpw[a-z_]+ gettimeofday glob gmtime_r inet_[a-z]+ ioctl
    isatty kill listen localtime_r lseek lstat memmem mkdir mkdtemp mko?stemp mmap nanosleep open
    opendir pipe2? poll popen posix_[a-z_]+ pthread_[a-z_]+ putenv raise read readdir readlink
    realpath recv rmdir select send setenv setsockopt sigaction sigaddset sigemptyset signal
    sigprocmask sigwait sleep socket stat strn?casecmp strn?dup strerror_r strptime strtok_r symlink
    syscall sysconf system timegm umask unlink unsetenv usleep utimensat waitid waitpid write
"""
POSIX_CALL = re.compile(
    rf"(?:(?<![\w.>:])|(?<![\w>])::|\bstd::)({'|'.join(POSIX_FUNCTIONS.split())})\("
)
POSIX_NAME = re.compile(
    r"\b(?:(?:ssize|pid|uid|gid|mode|off|sigset|socklen)_t|sockaddr\w*|pollfd|timespec|environ"
    r"|tm_gmtoff|STD(?:IN|OUT|ERR)_FILENO|SIG(?:INT|TERM|KILL|PIPE)|O_(?:RDONLY|WRONLY|CLOEXEC)"
    r"|__(?:linux|APPLE|GLIBC|unix)__|_WIN32)\b"
)
COMMENT_OR_LITERAL = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|//[^\n]*|/\*.*?\*/""", re.DOTALL
)


def is_declared_in(code: str, name: str) -> bool:
    """Whether the code has a variable, parameter or function of its own with this name."""
    type_before = r"(?:\b(?:auto|bool|int|void|[A-Z]\w*)|(?<=\w)>)[&*]? "
    return re.search(rf"{type_before}(?:\w+::)?{name}(?:\(|[,;)]| =)", code) is not None


def system_uses(text: str) -> list[str]:
    headers = [
        header
        for header in re.findall(r"^#\s*include <(.+\.h)>", text, re.MULTILINE)
        if not LIBRARY_HEADER.fullmatch(header)
    ]
    headers += re.findall(rf'^#\s*include "(.+{SYSTEM_FILE})"', text, re.MULTILINE)
    code = COMMENT_OR_LITERAL.sub('""', text)
    calls = [name for name in POSIX_CALL.findall(code) if not is_declared_in(code, name)]
    return headers + calls + POSIX_NAME.findall(code)


def test_only_files_named_for_a_system_use_it():
    sources = [
        path
        for folder in ("internal", "provider")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cc", ".h")
    ]
    exempt = {p for p in sources if p.parent == OS_FOLDER and re.search(SYSTEM_FILE, p.name)}
    uses = {path: system_uses(path.read_text()) for path in sources}
    assert any(uses[path] for path in exempt)
    assert not {str(p.relative_to(ROOT)): uses[p] for p in sources if uses[p] and p not in exempt}


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("#include <unistd.h>", ["unistd.h"]),
        ("#include <sys/stat.h>", ["sys/stat.h"]),
        ('#include "os/descriptors_posix.h"', ["os/descriptors_posix.h"]),
        ("if (mkdtemp(path.data())) return ::close(fd);", ["mkdtemp", "close"]),
        ("const auto count = read(fd, data, size);", ["read"]),
        ("std::signal(SIGPIPE, handler);", ["signal", "SIGPIPE"]),
        ("ssize_t count;\n#ifdef _WIN32", ["ssize_t", "_WIN32"]),
        ("#include <filesystem>\n#include <openssl/ssl.h>", []),
        ('file.read(data); stream->close(); Log("open(x)");  // poll()', []),
        ("void Serve(const Send& send) { send(reply); }", []),
    ],
)
def test_the_search_tells_system_calls_from_other_code(code, found):
    assert system_uses(code) == found
