<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="gprotein" timeUnits="time_unit">
    <listOfUnitDefinitions>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="0" multiplier="1"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="R" name="receptor" compartment="cell" initialConcentration="10000" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="RL" name="bound receptor" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="G" name="G protein trimer" compartment="cell" initialConcentration="7000" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="Ga" name="G alpha-GTP" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="Gd" name="G alpha-GDP" compartment="cell" initialConcentration="3000" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="Gbg" name="G beta-gamma" compartment="cell" initialConcentration="3000" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_binding" value="1.99864" constant="true"/>
      <parameter id="k_unbinding" value="0.01" constant="true"/>
      <parameter id="k_synthesis" value="4" constant="true"/>
      <parameter id="k_decay_free" value="0.0004" constant="true"/>
      <parameter id="k_decay_bound" value="0.004" constant="true"/>
      <parameter id="k_activation" value="1e-05" constant="true"/>
      <parameter id="k_hydrolysis" value="0.11" constant="true"/>
      <parameter id="k_assembly" value="1" constant="true"/>
      <parameter id="k_induction" value="0.0003" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="binding" reversible="false">
        <listOfReactants>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="RL" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_binding </ci>
              <ci> R </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="unbinding" reversible="false">
        <listOfReactants>
          <speciesReference species="RL" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_unbinding </ci>
              <ci> RL </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="synthesis" reversible="false">
        <listOfProducts>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <ci> k_synthesis </ci>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_free" reversible="false">
        <listOfReactants>
          <speciesReference species="R" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay_free </ci>
              <ci> R </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="decay_bound" reversible="false">
        <listOfReactants>
          <speciesReference species="RL" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_decay_bound </ci>
              <ci> RL </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="activation" reversible="false">
        <listOfReactants>
          <speciesReference species="G" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Ga" stoichiometry="1" constant="true"/>
          <speciesReference species="Gbg" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="RL"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_activation </ci>
              <ci> RL </ci>
              <ci> G </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="hydrolysis" reversible="false">
        <listOfReactants>
          <speciesReference species="Ga" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="Gd" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_hydrolysis </ci>
              <ci> Ga </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="assembly" reversible="false">
        <listOfReactants>
          <speciesReference species="Gd" stoichiometry="1" constant="true"/>
          <speciesReference species="Gbg" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="G" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_assembly </ci>
              <ci> Gd </ci>
              <ci> Gbg </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="induction_of_Gd" reversible="false">
        <listOfProducts>
          <speciesReference species="Gd" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="RL"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_induction </ci>
              <ci> RL </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
