"""`fetch`, the modules `http` and `https`, and axios."""

from functools import partial

from forensics.replay.programs.node.runtime import Function, Runtime, failure, nothing, promised, stream
from forensics.replay.programs.node.values import callback_in, from_script, option, text_of, to_script
from forensics.replay.programs.remote.addresses import parse_address
from forensics.replay.programs.remote.attempts import Signs, attempt, download
from forensics.replay.programs.remote.web import Request
from parsers.languages.javascript import UNDEFINED, HostObject, Machine, Promise, Unknown, Value, truth

_SIGNS = Signs(failed=r"fetch failed|\bE(?:CONN[A-Z]+|TIMEDOUT|NETUNREACH|HOSTUNREACH)\b|connect EPERM|socket hang up")


def _send(runtime: Runtime, run: Machine, url: str, options: Value, body: list[Value], method: str = "") -> Value:
    """What came back. Raises where the request is shown not to have got through."""
    address = parse_address(url)
    extras = (option(options, name) for name in ("headers", "auth", "params"))
    request = Request(
        address=address,
        method=method or text_of(run, option(options, "method", "")),
        body=[from_script(each) for each in body if truth(each) is not False],
        headers=[from_script(each) for each in extras if each is not UNDEFINED],
    )
    with runtime.acting(run) as process:
        process.context = runtime.process.context
        tried = attempt(process, address.authority, _SIGNS)
        request.record(tried)
        if not process.run.decide(process.finish(tried.status, len(process.run.effects))):
            runtime.said_to_fail = True
            raise failure("ERR_NETWORK")
    return to_script(download(address.place))


def fetch(runtime: Runtime) -> Function:
    def call(run: Machine, url: Value = UNDEFINED, options: Value = None, *_: Value) -> Value:
        content = _send(runtime, run, text_of(run, url), options, [option(options, "body")])
        readers = dict.fromkeys(["text", "arrayBuffer", "blob", "buffer"], lambda run, *_: Promise(content))
        parsed = Promise(run.unknown(content))
        return HostObject({**readers, "json": lambda run, *_: parsed, "body": stream(content)})

    return promised(call)


def axios(runtime: Runtime) -> HostObject:
    def call(method: str, run: Machine, url: Value = UNDEFINED, *rest: Value) -> Value:
        given = [*rest, UNDEFINED, UNDEFINED]
        options = url if isinstance(url, dict) else given[method in ("post", "put", "patch")]
        body = given[0] if method in ("post", "put", "patch") else option(options, "data")
        address = text_of(run, url.get("url", "") if isinstance(url, dict) else url)
        return HostObject({"data": run.unknown(_send(runtime, run, address, options, [body], method))})

    methods = ("get", "post", "put", "patch", "delete", "head")
    module = runtime.module("axios", {name: promised(partial(call, name)) for name in methods})
    module.call = promised(partial(call, ""))
    return module


def http(runtime: Runtime, scheme: str) -> HostObject:
    def request(run: Machine, *given: Value) -> dict[str, Value]:
        options = next((each for each in given if isinstance(each, dict)), {})
        if given and not isinstance(given[0], dict):
            url = text_of(run, given[0])
        else:
            host = text_of(run, options.get("hostname", options.get("host", "localhost")))
            port = f":{text_of(run, options['port'])}" if "port" in options else ""
            url = f"{scheme}://{host}{port}{text_of(run, options.get('path', '/'))}"
        body: list[Value] = []

        def write(run: Machine, data: Value = "", *_: Value) -> Value:
            run.change(body)
            body.append("" if callable(data) else data)
            return True

        def end(run: Machine, *last: Value) -> Value:
            write(run, *last)
            answer = promised(lambda run: _send(runtime, run, url, options, body))(run)
            if (callback := callback_in(given)) and not answer.rejected:
                run.call(callback, HostObject(stream(answer.value)))
            return own

        def on(run: Machine, *listener: Value) -> Value:
            run.call(Unknown(), *listener)
            return own

        def set_header(run: Machine, *header: Value) -> Value:
            run.change(options)
            options["headers"] = [options.get("headers", ""), *header]
            return own

        own = {"write": write, "end": end, "on": on, "setHeader": set_header, "setTimeout": nothing, "destroy": nothing}
        return own

    def get(run: Machine, *given: Value) -> Value:
        return request(run, *given)["end"](run)

    return runtime.module(scheme, {"request": request, "get": get})


def form(run: Machine, *parts: Value) -> dict[str, Value]:
    """`FormData`, `Headers`, `URLSearchParams` and `Blob`: all that matters of them is what they hold."""
    held = list(parts)

    def add(run: Machine, *more: Value) -> Value:
        run.change(held)
        held.extend(more)
        return UNDEFINED

    return {"content": held, "append": add, "set": add, "toString": lambda run, *_: to_script(from_script(held))}
