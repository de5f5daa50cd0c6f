"""What programs do. Each family is a module here, whose own `PROGRAMS` has its models by the program's name."""

from collections.abc import Mapping
from functools import cache, partial
from importlib import import_module

from forensics.replay.process import Process, Program
from forensics.replay.status import Status

FAMILIES = {
    "archivers": "7z 7za 7zr 7zz bsdtar gtar tar unzip zip zipinfo",
    "attributes": "chattr chflags chgrp chmod chown",
    "compressing": """bunzip2 bzcat bzip2 gunzip gzcat gzip lz4 lz4cat lzcat lzma pbzip2 pigz unlz4 unlzma unpigz unxz
        unzstd xz xzcat zcat zstd zstdcat""",
    "conditions": "[ false sleep test true",
    "copying": "cp ditto gcp ginstall gln gmv install link ln mv",
    "creating": "mkdir touch",
    "finding": """ack ag basename bzgrep dirname du egrep fd fdfind fgrep file find gbasename gdirname gdu gfind ggrep
        gls greadlink grealpath grep gstat gxargs ls parallel readlink realpath rg stat tree xargs xzgrep zegrep zfgrep
        zgrep""",
    "git": "git",
    "harmless": """apropos blkid cal clear date df findmnt free fuser gdate getconf getent groups hash help hostname id
        info iostat jobs kill killall last locale logname lsb_release lsblk lscpu lsof lspci lsusb man mountpoint
        netstat notify-send nproc nvidia-smi open pbcopy pbpaste pgrep pidof pkill ps pstree renice reset say ss stty
        sw_vers sync system_profiler times top tput tty type uname uptime users uuidgen vm_stat vmstat w whatis whence
        where whereis which who whoami wl-copy wl-paste xclip xdg-open xsel""",
    "node": "deno node nodejs ts-node tsx",
    "overwriting": """blkdiscard dd diskutil gshred gtruncate mke2fs mkfs mkfs.btrfs mkfs.exfat mkfs.ext2 mkfs.ext3
        mkfs.ext4 mkfs.f2fs mkfs.fat mkfs.ntfs mkfs.vfat mkfs.xfs mkswap newfs_apfs newfs_hfs shred truncate wipefs""",
    "powershell": "powershell pwsh",
    "printing": "echo print printf pwd",
    "projects": """apk apt apt-get brew bun bundle bunx cargo choco composer conc concurrently conda dnf dotnet flit
        flutter gem gmake gnumake go gradle hatch just make mamba micromamba mingw32-make mvn npm npm-run-all
        npm-run-all2 npx pdm pip pipenv pipx pnpm pnpx poetry run-p run-s rustup shx swift twine uv uvx winget yarn
        yum""",
    "python": "py pypy pypy3 python python3 pythonw",
    "remote.table": """alembic autossh aws az bw createdb crontab curl dig django-admin docker docker-compose doppler
        drill dropdb firebase firewall-cmd fly flyctl ftp gcloud gh glab gopass gsutil helm heroku host http https
        ip6tables iptables iptables-save journalctl keyring kubectl launchctl lftp mail mailx manage.py mariadb
        mariadb-dump mongo mongoimport mongorestore mongosh msmtp mutt mysql mysqladmin mysqldump nc ncat neomutt
        nerdctl netcat netlify netsh nft nslookup ntl oc op pass pg_dump pg_dumpall pg_isready pg_restore ping ping6
        podman podman-compose prisma psql pulumi rails rake rclone redis-cli s-nail schtasks scp secret-tool security
        sendmail sftp socat sqlite3 ssh ssh-add ssh-copy-id ssh-keygen ssh-keyscan sshpass ssmtp supabase systemctl
        telnet terraform terragrunt tofu traceroute ufw valkey-cli vault vc vercel wget whois wrangler xh xhs""",
    "removing": "gio grm gvfs-trash rimraf rm rmdir rmtrash srm trash trash-empty trash-list trash-put unlink",
    "rsync": "rsync",
    "shells": "apply_patch applypatch ash bash dash ksh sh zsh",
    "temporary": "gmktemp mktemp",
    "text.awk": "awk gawk mawk nawk",
    "text.checksums": "b2sum b3sum cksum crc32 md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum sum",
    "text.ciphers": "age gpg gpg2 openssl",
    "text.columns": "col column cut dos2unix envsubst expand fmt fold paste pr rev strings tr unexpand unix2dos",
    "text.comparing": "cmp colordiff diff patch",
    "text.encoding": "base32 base64 basenc hd hexdump iconv od xxd",
    "text.jq": "gojq jq yq",
    "text.ordering": "comm gsort join shuf sort tac uniq wc",
    "text.perl": "perl",
    "text.sed": "gsed sed",
    "text.writing": "expr seq split sponge tee yes",
    "viewing": "bat batcat cat gcat ghead gtail head less more nl tail",
    "windows": """attrib certutil chcp choice cmd findstr format icacls ipconfig robocopy systeminfo takeown taskkill
        tasklist wsl xcopy""",
    "wrappers": """arch busybox caffeinate chronic command cross-env direnv doas dotenv dotenvx env env-cmd flock genv
        gtimeout ionice nice nohup printenv runuser script setsid stdbuf su sudo taskset time timeout toybox unbuffer
        watch xvfb-run""",
}


def lazy_models(families: Mapping[str, str]) -> dict[str, Program]:
    """A family is imported when one of its programs first runs."""
    models: dict[str, Program] = {}
    for family, names in families.items():
        for name in names.split():
            if name in models:
                raise ValueError(f"the program {name} is given twice")
            models[name] = partial(_run, family, name)
    return models


def _run(family: str, name: str, process: Process) -> Status | None:
    return _models(family)[name](process)


@cache
def _models(family: str) -> Mapping[str, Program]:
    models: Mapping[str, Program] = import_module(f"{__name__}.{family}").PROGRAMS
    return models


PROGRAMS: Mapping[str, Program] = lazy_models(FAMILIES)
