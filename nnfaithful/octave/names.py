"""Which MATLAB function is served in which way. Those written in .m are found in the `m` folder instead."""

import nnfaithful
from nnfaithful.unsupported import UNSUPPORTED


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLOTS = words(
    """plotperform plottrainstate plotregression plotconfusion ploterrhist plotroc plotfit plotresponse
    ploterrcorr plotinerrcorr"""
)
SHEETS = words("xlsread xlswrite xlsfinfo readmatrix readcell readtable writematrix writecell writetable")
DELIMITED = words("csvwrite dlmwrite")
# Free names in MATLAB. Octave's own library calls these, and would get a user's file of that name instead.
NEEDED_BY_OCTAVE = words("rows columns index rindex merge ifelse isargout postpad prepad vec lookup sumsq")
# Python's own interface, and what Octave does itself.
_NOT_FORWARDED = words("cell cell2mat load save export genFunction rng rand randi randperm network view")
TOOLBOX = frozenset(
    name
    for name in vars(nnfaithful)["__all__"]
    if name[0].islower() and "_" not in name and name not in _NOT_FORWARDED | PLOTS
)
_DATASET_STEMS = words(
    """simplefit abalone bodyfat building chemical cho engine house vinyl simpleclass cancer crab glass iris
    ovarian thyroid wine simplecluster simplenar chickenpox ice laser oil river solar simplenarx exchanger
    maglev ph pollution refmodel robotarm valve simpleseries"""
)
DATASETS = frozenset(f"{stem}_dataset" for stem in _DATASET_STEMS)

# (functions, the .m helper that is handed their calls)
FORWARDED = (
    (TOOLBOX | UNSUPPORTED.keys(), "toolbox__"),
    (PLOTS, "toolbox_plot__"),
    (SHEETS, "in_folder__"),
    (DATASETS, "dataset__"),
    (words("nanmean nanstd nanvar nanmedian nansum nanmax nanmin"), "without_nan__"),
    (
        words(
            """nntraintool nntwarn commandwindow workspace parpool gcp matlabpool colororder xtickformat
            ytickformat"""
        ),
        "ignored__",
    ),
)
WRAPPED = (
    (words("imread imfinfo audioread isfile isfolder isdir genpath ls type"), "reading__"),
    (words("csvread dlmread textread fileread"), "reading_text__"),
    (words("mkdir diary"), "writing__"),
    (DELIMITED, "in_folder__"),
    (words("delete rmdir"), "removing__"),
    (words("copyfile movefile"), "copying__"),
    (words("uigetfile uiputfile uigetdir inputdlg questdlg listdlg menu ginput"), "needs_a_window__"),
    (words("msgbox warndlg errordlg helpdlg"), "message_box__"),
    (
        words(
            """waitbar home shg beep sound dbstop dbclear echo more uiwait waitfor waitforbuttonpress edit
            pack savepath restoredefaultpath"""
        ),
        "ignored__",
    ),
    (words("scatter scatter3"), "scattering__"),
    (
        words(
            """set figure axes plot plot3 line semilogx semilogy loglog bar barh stem stairs area fill
            patch surf mesh text title xlabel ylabel zlabel colorbar annotation"""
        ),
        "drawing__",
    ),
)
# A method is found before a file of the user's with its name, such as a script called train.m.
_NETWORK_METHODS = words("train init configure unconfigure perform revert closeloop openloop adapt")
METHODS = (("network", _NETWORK_METHODS, "toolbox__"), ("network", words("sim"), "service__"))

# Functions that take a string as it is.
STRING_NATIVE = words(
    """size numel ndims length isempty isscalar isvector isrow iscolumn class cell deal feval isobject
    isnumeric ischar iscell iscellstr isstruct islogical isfloat is_function_handle end eval evalc
    evalin exist assignin builtin display table array2table cell2table inputname nargin nargout
    varargin varargout rows columns convertStringsToChars convertCharsToStrings setfield istable"""
)

SERVICES = {
    "control": words(
        """finished look_in translate add_script check_function_handle note read_line wait_for_enter
        enter_was_pressed unroll_format push_values pull_value help_text"""
    ),
    "stream": words("rng legacy_seed rng_settings rand"),
    "paths": words("locate"),
    "sheets": SHEETS,
    "delimited": DELIMITED,
    "tables": words("format_table"),
    "pictures": words("keeps_figures keep_figure run_gnuplot picture_name keep_picture"),
    "plots": words("draw"),
    "matfiles": words("locate_loadable load save choose_variables dataset"),
    "properties": words("get_property set_property describe_network property_names"),
}

_ABSENT = {
    "MATLAB's apps are not available": "nnstart nftool nprtool ntstool nctool nntool guide gensim",
    "its toolbox is not supported": "ga gaoptimset particleswarm simulannealbnd optimoptions",
    "deep-learning networks are not supported": (
        """trainingOptions sequenceInputLayer featureInputLayer imageInputLayer lstmLayer fullyConnectedLayer
        convolution2dLayer reluLayer regressionLayer classificationLayer softmaxLayer dlarray dlnetwork"""
    ),
    "this kind of array is not supported": "datetime duration timetable",
}
_REASONS = UNSUPPORTED | {name: reason for reason, absent in _ABSENT.items() for name in absent.split()}


def why_missing(name: str) -> str | None:
    """What to say about a function of MATLAB's that is known not to work here."""
    if name in DATASETS:
        return (
            f"{name}: MathWorks' sample data are not included; put {name}.mat from MATLAB beside the script"
        )
    return f"{name}: {_REASONS[name]}" if name in _REASONS else None
