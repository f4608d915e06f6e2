"""What a Google-style docstring leaves out, or says of things that do not exist."""

import ast
import builtins
import inspect
import re
import textwrap
from functools import cached_property

import griffe

from kgmotif import errors

ERRORS = vars(builtins) | vars(errors)


def faults_of(thing):
    """The faults in the docstring of a function or a class, in words."""
    return faults_of_class(thing) if inspect.isclass(thing) else faults_of_function(thing)


def faults_of_member(cls, name):
    """The faults in the description of a method, a property or an attribute."""
    member = inspect.getattr_static(cls, name, None)
    if isinstance(member, property | cached_property):
        return [] if member.__doc__ else [f"{name} is not described"]
    if inspect.isroutine(member):
        return faults_of_function(getattr(cls, name))
    described = entries(cls.__doc__, "parameters") | entries(cls.__doc__, "attributes")
    return missing([name], described)


def faults_of_function(function):
    text = inspect.getdoc(function)
    parameters = parameters_of(function)
    described = entries(text, "parameters")
    faults = missing(parameters, described)
    faults += [f"{name} is no parameter" for name in described if name not in parameters]
    returns_something = inspect.signature(function).return_annotation not in (None, "None")
    if returns_something and not section(text, "returns") + section(text, "yields"):
        faults.append("there is no Returns")
    return faults + faults_of_raises(text, [function])


def faults_of_class(cls):
    """A constructor's parameters are under its class's `Args` or `Attributes`."""
    text = cls.__doc__
    has_constructor = inspect.isfunction(cls.__init__)
    parameters = parameters_of(cls.__init__) if has_constructor else []
    arguments = entries(text, "parameters")
    attributes = entries(text, "attributes")
    known = {*dir(cls), *parameters, *assigned_attributes(cls)}
    faults = missing(parameters, arguments | attributes)
    faults += [f"{name} is no parameter" for name in arguments if name not in parameters]
    faults += [f"{name} is no attribute" for name in attributes if name not in known]
    if issubclass(cls, BaseException):  # Its docstring may name its relatives.
        return faults
    # A dataclass's own `__init__` has no source.
    constructor = "__post_init__" if hasattr(cls, "__dataclass_fields__") else "__init__"
    functions = [getattr(cls, constructor, None)]
    return faults + faults_of_raises(text, filter(inspect.isfunction, functions))


def faults_of_raises(text, functions):
    """`Raises` must have each error that the prose names, or that the code raises in so many words.

    Errors that come from deeper calls cannot be seen from here.
    """
    listed = [str(entry.annotation) for entry in section(text, "raises")]
    faults = [f"{name} is no error" for name in listed if name not in ERRORS]
    covered = tuple(ERRORS[name] for name in listed if name in ERRORS)
    promised = re.findall(r"\w+Error\b", " ".join(section(text, "text")))
    for function in functions:
        for node in ast.walk(syntax_of(function)):
            if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
                promised += re.findall(r"\w+Error$", ast.unparse(node.exc.func))
    for name in sorted(set(promised) & vars(errors).keys()):
        if not issubclass(ERRORS[name], covered):
            faults.append(f"{name} is not under Raises")
    return faults


def missing(names, described):
    return [f"{name} is not described" for name in names if not described.get(name)]


def parameters_of(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


def assigned_attributes(cls):
    """The attributes that instances get, in the class or its bases."""
    for base in cls.__mro__:
        yield from inspect.get_annotations(base)
        constructor = vars(base).get("__init__")
        if inspect.isfunction(constructor):
            yield from constructor.__code__.co_names


def syntax_of(function):
    return ast.parse(textwrap.dedent(inspect.getsource(function)))


def entries(text, kind):
    """The description of each name in a section, such as `Args`."""
    return {entry.name.lstrip("*"): entry.description.strip() for entry in section(text, kind)}


def section(text, kind):
    """The entries of all sections of one kind; for the kind "text", the passages of prose."""
    sections = griffe.Docstring(text or "").parse("google", warnings=False)
    values = [found.value for found in sections if found.kind.value == kind]
    return values if kind == "text" else [entry for value in values for entry in value]
